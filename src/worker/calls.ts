import { EPIPE, type Errno } from '../base/errno.ts';
import type { Journal } from '../fs/journal.ts';
import type { WindowSize } from '../kernel/terminal/terminal.ts';
import type { Carried, JobSpec, SessionScript, Stream } from '../protocol/slot.ts';
import { commandCalls } from './command-task.ts';
import { fileCalls } from './file-calls.ts';
import { socketCalls } from './host-sockets.ts';
import { HostedJob } from './hosted-job.ts';
import { HostedSandbox } from './hosted-sandbox.ts';
import { HostedSession } from './hosted-session.ts';
import { snapshotCalls } from './snapshot-calls.ts';

const jobCalls = {
  start(sandbox: HostedSandbox, id: number, spec: JobSpec): void {
    const { processes, limits } = sandbox.kernel;
    if (processes.size >= limits.processes) {
      spec.shellPort?.close();
      sandbox.acknowledge(['job', id, 'refused']);
    } else new (spec.session ? HostedSession : HostedJob)(sandbox, id, spec).start();
  },

  /** Resolves when there is room for more. */
  feed({ jobs }: HostedSandbox, id: number, bytes: Uint8Array): Errno | Promise<Errno> {
    const input = jobs.get(id)?.input;
    if (!input?.accepting) return EPIPE;
    input.feed(bytes);
    if (input.hasRoom) return 0;
    return new Promise((resolve) => {
      const sleeper = {
        wake: (): void => (input.hasRoom || !input.accepting ? resolve(0) : input.changed.add(sleeper)),
      };
      input.changed.add(sleeper);
    });
  },

  endInput: ({ jobs }: HostedSandbox, id: number): void => jobs.get(id)?.input?.end(),

  /** The host has taken so much streamed output. */
  grant: ({ jobs }: HostedSandbox, id: number, stream: Stream, bytes: number): void =>
    jobs.get(id)?.outputs.get(stream)?.grant(bytes),

  holdOutput: ({ jobs }: HostedSandbox, id: number, held: boolean): void => jobs.get(id)?.holdOutput(held),

  stopReading: ({ jobs }: HostedSandbox, id: number, stream: Stream): void =>
    jobs.get(id)?.outputs.get(stream)?.hangUp(),

  /** Signals the first process's group, as a terminal would. */
  signal({ jobs, kernel }: HostedSandbox, id: number, signal: number): void {
    const leader = jobs.get(id)?.leader;
    if (leader) kernel.signalGroup(leader.pgid, signal);
  },

  stop: ({ jobs }: HostedSandbox, id: number): void => jobs.get(id)?.stop(),

  runCommand: ({ jobs }: HostedSandbox, id: number, command: SessionScript): void =>
    (jobs.get(id) as HostedSession | undefined)?.run(command),

  interruptCommand: ({ jobs }: HostedSandbox, id: number): void =>
    (jobs.get(id) as HostedSession | undefined)?.interrupt(),

  type: ({ jobs }: HostedSandbox, id: number, keys: Uint8Array): boolean => jobs.get(id)?.terminal?.type(keys) ?? true,

  resize: ({ jobs }: HostedSandbox, id: number, size: WindowSize): void => jobs.get(id)?.terminal?.resize(size),

  hangUp: ({ jobs }: HostedSandbox, id: number): void => jobs.get(id)?.terminal?.hangUp(),
};

const sandboxCalls = {
  /** The reply shows that the worker is alive, and brings the journal. */
  ping: (): void => {},

  answer: (sandbox: HostedSandbox, request: number, answer: unknown): void => sandbox.answered(request, answer),

  /** The files as they are. Journals follow from now on. */
  startJournal(sandbox: HostedSandbox): Journal {
    sandbox.holdProcesses();
    sandbox.kernel.volume.recordChanges();
    return sandbox.kernel.volume.wholeJournal();
  },

  /** Opens a copy in this slot. The reply's journal brings the host's copy to the same state. */
  fork(sandbox: HostedSandbox, id: number): Carried {
    const { slot, post, settings, installed, kernel, carried } = sandbox;
    sandbox.holdProcesses();
    slot.sandboxes.set(id, new HostedSandbox(slot, id, post, settings, installed, kernel.volume.fork(), carried));
    return carried;
  },
};

/** What the host can ask of a sandbox's slot. A call may return a promise. */
export const slotCalls = {
  ...jobCalls,
  ...sandboxCalls,
  ...fileCalls,
  ...socketCalls,
  ...snapshotCalls,
  ...commandCalls,
};

type SlotCalls = typeof slotCalls;
export type SlotCall = keyof SlotCalls;
export type ArgumentsOf<Name extends SlotCall> = SlotCalls[Name] extends (
  sandbox: HostedSandbox,
  ...args: infer Args
) => unknown
  ? Args
  : never;
export type ResultOf<Name extends SlotCall> = Awaited<ReturnType<SlotCalls[Name]>>;
