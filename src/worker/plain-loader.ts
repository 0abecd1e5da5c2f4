import { PlainGuest, type PlainProgram, startingBytes } from '../abi/plain/guest.ts';
import { plainImports } from '../abi/plain/imports.ts';
import { type ByteString, textToByteString } from '../base/bytes.ts';
import { type Errno, isErrno } from '../base/errno.ts';
import type { FileData } from '../fs/file-data.ts';
import type { Inode, Timestamp } from '../fs/inode.ts';
import { calls } from '../kernel/calls/index.ts';
import { TRANSFER_STEP } from '../kernel/limits.ts';
import { notify } from '../kernel/notices.ts';
import type { Process } from '../kernel/process/process.ts';
import type { Launch, Task } from '../kernel/process/task.ts';
import type { Saved } from '../kernel/state/saved.ts';
import { MAX_PLAIN_BYTES, type PlainOutcome, TOO_LARGE } from '../protocol/slot.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

const CANNOT_EXECUTE = 126;

/** Asks the host for a program, by its name or its bytes. */
type Ask = (source: ByteString | Uint8Array) => void;

/** An errno could not say what is wrong with the file, so the process starts and says it. */
export class RefusedTask implements Task {
  constructor(
    readonly process: Process,
    readonly cause: string,
  ) {}

  run(fuel: number): number {
    const { process, cause } = this;
    notify(process, `${process.argv[0]}: cannot execute: ${textToByteString(cause)}`);
    calls.exit(process, CANNOT_EXECUTE);
    return fuel;
  }

  dispose(): void {}
}

function launchOf(outcome: PlainProgram | string): Launch {
  if (typeof outcome === 'string') return { bytes: 0, createTask: (process) => new RefusedTask(process, outcome) };
  const createTask = (process: Process): PlainGuest => new PlainGuest(process, outcome, plainImports);
  const reviveTask = (process: Process, saved: Saved): Task | undefined =>
    saved.text('build') === outcome.build ? createTask(process).revive(saved) : undefined;
  return { bytes: startingBytes(outcome), createTask, reviveTask };
}

/** Has the host prepare and compile a sandbox's plain WASI programs, once each. */
export class PlainLoader {
  readonly #named = new Map<ByteString, Launch>();
  /** Every write gives a file a new ctime object. */
  readonly #files = new WeakMap<FileData, { readonly ctime: Timestamp; readonly launch: Launch }>();

  constructor(readonly sandbox: HostedSandbox) {}

  /** One of the option `programs`. */
  named(process: Process, name: ByteString): Launch | Errno {
    const keep = (launch: Launch): unknown => this.#named.set(name, launch);
    const send = (ask: Ask): void => ask(name);
    return this.#named.get(name) ?? this.#load(process, `plain ${name}`, send, keep);
  }

  file(process: Process, { ctime, data: contents }: Inode): Launch | Errno {
    const data = contents as FileData;
    const known = this.#files.get(data);
    if (known?.ctime === ctime) return known.launch;
    if (data.size > MAX_PLAIN_BYTES) return launchOf(TOO_LARGE);
    const send = (ask: Ask): void => this.#copy(data, new Uint8Array(data.size), 0, ask);
    // All files share a key, so they go one at a time, however many processes want theirs.
    return this.#load(process, 'a plain file', send, (launch) => this.#files.set(data, { ctime, launch }));
  }

  /** If the file changes meanwhile, so does its ctime, and the copy is never run. */
  #copy(data: FileData, bytes: Uint8Array, at: number, ask: Ask): void {
    const { sandbox } = this;
    data.read(at, bytes, at, Math.min(TRANSFER_STEP, bytes.length - at));
    if (at + TRANSFER_STEP < bytes.length) sandbox.defer(() => this.#copy(data, bytes, at + TRANSFER_STEP, ask));
    else ask(sandbox.outbox.handOver(bytes));
  }

  #load(process: Process, key: string, send: (ask: Ask) => void, keep: (launch: Launch) => void): Errno {
    const { sandbox } = this;
    return process.needs(key, (finish) =>
      send((source) =>
        sandbox.ask('loadPlain', [source], (outcome: PlainOutcome) => {
          if (!isErrno(outcome)) keep(launchOf(outcome));
          finish(isErrno(outcome) ? outcome : 0);
        }),
      ),
    );
  }
}
