import type { ByteString } from '../../base/bytes.ts';
import { CallQueue } from '../../base/call-queue.ts';
import { EIO, type Errno } from '../../base/errno.ts';
import { messageOf, SandboxError } from '../../base/errors.ts';
import {
  CHANGES,
  type Handle,
  type MountAnswers,
  type MountBatch,
  type MountOperation,
} from '../../kernel/mounts/messages.ts';
import type { EventLoop } from '../../platform/types.ts';
import type { MountService } from '../save-gate.ts';
import { codeOf, Diverted } from './backend.ts';
import { Clash } from './open-files.ts';
import { errnoOf } from './reader.ts';
import type { ServedMount } from './served-mount.ts';

/** Programs expect these of a call on a name, and act on them. Any other failure of a change is a refusal. */
const ORDINARY = ['EEXIST', 'ENOENT', 'ENOTEMPTY', 'ENOTDIR', 'EISDIR', 'EXDEV', 'ENAMETOOLONG', 'ENFILE'];
/** git tries whether it can make links. */
const NO_LINKS = ['ENOTSUP', 'EPERM', 'ENOSYS'];
const ON_HANDLES: ReadonlySet<MountOperation> = new Set(['write', 'truncate', 'sync']);

type Operations = Record<MountOperation, (...args: unknown[]) => Promise<unknown>>;

function isRefusal(operation: MountOperation, error: unknown): boolean {
  if (ON_HANDLES.has(operation) || error instanceof Diverted) return true;
  const code = codeOf(error) as string;
  const isHidden = (error as { isHidden?: boolean } | undefined)?.isHidden;
  return !isHidden && !ORDINARY.includes(code) && !(operation === 'symlink' && NO_LINKS.includes(code));
}

/** Does what one sandbox's kernel asks of its mounts, in order. After a refusal it changes nothing until the kernel knows. */
export class MountServer implements MountService {
  /** Each hears the paths that a batch has changed on the host. */
  readonly listeners = new Set<(paths: string[]) => void>();
  readonly #queue = new CallQueue(1);
  #refusal: Errno | 0 = 0;

  constructor(
    readonly mounts: ReadonlyMap<ByteString, ServedMount>,
    readonly loop: EventLoop,
  ) {}

  serve(batch: MountBatch, mayRemove: boolean, fail: (error: unknown) => void): Promise<MountAnswers> {
    return this.#queue.run(undefined, async () => {
      const answers: unknown[] = [];
      let refusedFrom: number | undefined;
      while (answers.length < batch.length) {
        const mount = this.mounts.get(batch[answers.length][0]) as ServedMount;
        await mount.root.exclusively(async () => {
          while (batch[answers.length]?.[0] === mount.spec.mount) {
            const [, operation, args] = batch[answers.length];
            const wasRefusing = this.#refusal !== 0;
            const answer = await this.#perform(mount, operation, args, mayRemove, fail);
            const isChange = CHANGES.has(operation) && operation !== 'contest';
            if (this.#refusal && (isChange || !wasRefusing)) refusedFrom ??= answers.length;
            answers.push(answer);
            await mount.root.pause();
          }
        });
        await this.#settle(mount);
      }
      return { answers, refusedFrom };
    });
  }

  /** The kernel is gone. */
  reset(fail: (error: unknown) => void): Promise<void> {
    return this.#queue.run(undefined, async () => {
      for (const mount of this.mounts.values())
        for (const handle of mount.files.handles) await this.#closeFile(mount, handle, fail);
      this.#refusal = 0;
    });
  }

  /** Follows the last `reset`. */
  close(): Promise<void> {
    return this.#queue.run(undefined, async () => {
      for (const mount of this.mounts.values()) mount.close();
    });
  }

  /** A network's disk may tell only now that it has lost a write. */
  async #closeFile(mount: ServedMount, handle: Handle, fail: (error: unknown) => void): Promise<void> {
    const { files } = mount;
    const [path, wasWritable] = [files.pathOf(handle), files.wasOpenedToWrite(handle)];
    await files.close(handle).catch((cause) => {
      if (wasWritable) this.#refuse(mount, path, cause, fail);
    });
  }

  #refuse(mount: ServedMount, path: ByteString, cause: unknown, fail: (error: unknown) => void): Errno {
    const isClash = cause instanceof Clash;
    const message = `cannot write ${mount.display(isClash ? cause.path : path)}: ${messageOf(cause)}`;
    fail(new SandboxError(isClash ? 'CONFLICT' : 'WRITE_FAILED', message, { cause }));
    this.#refusal = errnoOf(cause) || EIO;
    return this.#refusal;
  }

  async #perform(
    mount: ServedMount,
    operation: MountOperation,
    args: unknown[],
    mayRemove: boolean,
    fail: (error: unknown) => void,
  ): Promise<unknown> {
    if (operation === 'resume') this.#refusal = 0;
    else if (operation === 'close') await this.#closeFile(mount, args[0] as Handle, fail);
    else if (operation === 'contest') {
      const path = mount.display(args[0] as ByteString);
      fail(
        new SandboxError(
          'CONFLICT',
          `the host and the sandbox have both changed ${path}; the sandbox's version stands until discard()`,
        ),
      );
    } else if (!CHANGES.has(operation))
      return (mount.reader as unknown as Operations)[operation](...args).catch(errnoOf);
    else if (this.#refusal) return this.#refusal;
    else {
      const path =
        typeof args[0] === 'string'
          ? args[0]
          : operation === 'openToWrite'
            ? args[1]
            : mount.files.pathOf(args[0] as number);
      try {
        if (operation === 'remove' && !mayRemove)
          throw new Error('the store has failed, and may lack what this was moved to');
        return await mount.changing(() => (mount.writer as unknown as Operations)[operation](...args));
      } catch (cause) {
        return isRefusal(operation, cause) ? this.#refuse(mount, path as ByteString, cause, fail) : errnoOf(cause);
      }
    }
    return undefined;
  }

  async #settle(mount: ServedMount): Promise<void> {
    const { touched, reader } = mount;
    if (touched.size > 0 && this.listeners.size > 0) {
      const paths = [...touched].map((path) => mount.display(path)).sort();
      for (const listener of this.listeners) listener(paths);
    }
    touched.clear();
    const wait = reader.blindUntil - Date.now();
    reader.blindUntil = 0;
    if (wait > 0) await new Promise<void>((resolve) => this.loop.after(wait, resolve, true));
  }
}
