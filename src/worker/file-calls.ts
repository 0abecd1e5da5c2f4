import type { ByteString } from '../base/bytes.ts';
import { AT_FDCWD } from '../base/constants.ts';
import { calls } from '../kernel/calls/index.ts';
import { retry } from '../kernel/process/routines.ts';
import type { Routine } from '../kernel/process/task.ts';
import { FileFailure, FileOperations } from './file-operations.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

export type FileOperation = Exclude<keyof FileOperations, 'agent'>;
export type FileOutcome = { readonly value: unknown } | { readonly failure: FileFailure };

export const fileCalls = {
  /** `cwd` is given only if a path is relative. */
  files(
    sandbox: HostedSandbox,
    cwd: ByteString | undefined,
    name: FileOperation,
    args: unknown[],
  ): Promise<FileOutcome> {
    return sandbox.perform(function* (agent): Routine<FileOutcome> {
      const errno = cwd === undefined ? 0 : yield* retry(agent, () => calls.chdirat(agent, AT_FDCWD, cwd, 0));
      if (errno) return { failure: new FileFailure(errno, 'chdir', cwd as ByteString) };
      try {
        const operations = new FileOperations(agent);
        return { value: yield* (operations[name] as (...args: unknown[]) => Routine<unknown>)(...args) };
      } catch (failure) {
        if (failure instanceof FileFailure) return { failure };
        throw failure;
      }
    });
  },
};
