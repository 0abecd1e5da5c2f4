import type { ByteString } from '../base/bytes.ts';
import { AT_FDCWD } from '../base/constants.ts';
import { calls } from '../kernel/calls/index.ts';
import { type HostAgent, retry } from '../kernel/process/routines.ts';
import type { Routine } from '../kernel/process/task.ts';
import { FileFailure, FileOperations } from './file-operations.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';
import { Moving } from './outbox.ts';

export type FileOperation = Exclude<keyof FileOperations, 'agent'>;
/** A long list comes in batches. `more` is the number by which the host fetches the next. */
type Success = { readonly value: unknown; readonly more?: number };
export type FileOutcome = Moving<Success> | { readonly failure: FileFailure };

const BATCH_ROWS = 2048;
let nextList = 1;

function* batchesOf(rows: unknown[]): Generator<unknown[]> {
  for (let at = 0; at < rows.length; at += BATCH_ROWS) yield rows.slice(at, at + BATCH_ROWS);
}

function success(value: unknown, more?: number): Moving<Success> {
  const items = Array.isArray(value) ? value.flat() : [value];
  return new Moving(
    { value, more },
    items.filter((item) => item instanceof Uint8Array),
  );
}

function nextBatch({ unfetched }: HostedSandbox, list: number): Moving<Success> {
  const { value = [], done } = (unfetched.get(list) as Iterator<unknown[]>).next();
  if (done) unfetched.delete(list);
  return success(value, done ? undefined : list);
}

/** Not a closure, since V8 gives each new generator function a prototype, and its generators a shape, of their own. */
function* operate(
  sandbox: HostedSandbox,
  agent: HostAgent,
  cwd: ByteString | undefined,
  name: FileOperation,
  args: unknown[],
): Routine<FileOutcome> {
  const errno = cwd === undefined ? 0 : yield* retry(agent, () => calls.chdirat(agent, AT_FDCWD, cwd, 0));
  if (errno) return { failure: new FileFailure(errno, 'chdir', cwd as ByteString) };
  try {
    const operations = new FileOperations(agent);
    const value = yield* (operations[name] as (...args: unknown[]) => Routine<unknown>)(...args);
    if (!Array.isArray(value) || value.length <= BATCH_ROWS) return success(value);
    sandbox.unfetched.set(nextList, batchesOf(value));
    return nextBatch(sandbox, nextList++);
  } catch (failure) {
    if (failure instanceof FileFailure) return { failure };
    throw failure;
  }
}

export const fileCalls = {
  /** `cwd` is given only if a path is relative. */
  files(
    sandbox: HostedSandbox,
    cwd: ByteString | undefined,
    name: FileOperation,
    args: unknown[],
  ): Promise<FileOutcome> {
    return sandbox.perform((agent) => operate(sandbox, agent, cwd, name, args));
  },

  moreRows: (sandbox: HostedSandbox, list: number): Moving<Success> | undefined =>
    sandbox.unfetched.has(list) ? nextBatch(sandbox, list) : undefined,
};
