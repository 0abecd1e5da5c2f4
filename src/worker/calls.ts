import { EPIPE, type Errno } from '../base/errno.ts';
import type { WindowSize } from '../kernel/terminal/terminal.ts';
import type { JobSpec, OutputFd, SessionScript } from '../protocol/slot.ts';
import { commandCalls } from './command-task.ts';
import { copyCalls } from './copy-calls.ts';
import { fileCalls } from './file-calls.ts';
import { forkCalls } from './fork-calls.ts';
import { socketCalls } from './host-sockets.ts';
import type { HostedJob } from './hosted-job.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';
import type { HostedSession } from './hosted-session.ts';
import { jobFor } from './job-for.ts';
import { liveCalls } from './live/calls.ts';
import type { Moving } from './outbox.ts';
import { RepeatableJob, repeatableCalls } from './repeatable-job.ts';
import { testCalls } from './test-calls.ts';

/** The job that a call changes. A live store must hear of that, though no process may run for it. */
function changed({ jobs, live }: HostedSandbox, id: number): HostedJob | undefined {
  live.hasChanges = true;
  return jobs.get(id);
}

/** The job that gets input. In a deterministic sandbox it then runs until it has dealt with that. */
function inputFor(sandbox: HostedSandbox, id: number): HostedJob | undefined {
  const { repeatable } = sandbox;
  const job = changed(sandbox, id);
  if (job instanceof RepeatableJob) {
    repeatable?.overlap();
    repeatable?.settle();
  }
  return job;
}

const jobCalls = {
  start(sandbox: HostedSandbox, id: number, spec: JobSpec): void {
    const { threadCount, limits } = sandbox.kernel;
    sandbox.repeatable?.overlap();
    if (threadCount >= limits.processes) {
      spec.shellPort?.close();
      sandbox.acknowledge(['job', id, 'refused']);
    } else jobFor(sandbox, id, spec).start();
  },

  /** Resolves when there is room for more. */
  feed(sandbox: HostedSandbox, id: number, bytes: Uint8Array): Errno | 0 | Promise<Errno | 0> {
    const input = inputFor(sandbox, id)?.input;
    if (!input?.accepting) return EPIPE;
    input.feed(bytes);
    return input.hasRoom
      ? 0
      : sandbox.until(input.changed, true, () => (input.hasRoom || !input.accepting ? 0 : undefined));
  },

  endInput: (sandbox: HostedSandbox, id: number): void => inputFor(sandbox, id)?.input?.end(),

  /** The host has taken so much streamed output. */
  grant: ({ jobs }: HostedSandbox, id: number, stream: OutputFd, bytes: number): void =>
    jobs.get(id)?.outputs.get(stream)?.grant(bytes),

  holdOutput: ({ jobs }: HostedSandbox, id: number, held: boolean): void => jobs.get(id)?.holdOutput(held),

  stopReading: (sandbox: HostedSandbox, id: number, stream: OutputFd): void =>
    inputFor(sandbox, id)?.outputs.get(stream)?.hangUp(),

  /** Signals the first process's group, as a terminal would. */
  signal(sandbox: HostedSandbox, id: number, signal: number): void {
    const leader = inputFor(sandbox, id)?.leader;
    if (leader) sandbox.kernel.signalGroup(leader.pgid, signal);
  },

  stop: (sandbox: HostedSandbox, id: number): void => changed(sandbox, id)?.stop(),

  runScript({ jobs, repeatable }: HostedSandbox, id: number, script: SessionScript): void {
    repeatable?.overlap();
    (jobs.get(id) as HostedSession | undefined)?.run(script);
  },

  interruptScript(sandbox: HostedSandbox, id: number): void {
    sandbox.repeatable?.overlap();
    (changed(sandbox, id) as HostedSession | undefined)?.interrupt();
  },

  type: (sandbox: HostedSandbox, id: number, keys: Uint8Array): boolean =>
    changed(sandbox, id)?.terminal?.type(keys) ?? true,

  isBusy: ({ jobs }: HostedSandbox, id: number): boolean => jobs.get(id)?.terminal?.isBusy ?? true,

  resize: (sandbox: HostedSandbox, id: number, size: WindowSize): void => changed(sandbox, id)?.terminal?.resize(size),

  hangUp: (sandbox: HostedSandbox, id: number): void => changed(sandbox, id)?.terminal?.hangUp(),
};

const sandboxCalls = {
  /** The reply shows that the worker is alive, and brings the journal. */
  ping: (): void => {},

  answer: (sandbox: HostedSandbox, request: number, answer: unknown): void => sandbox.answered(request, answer),

  failLoad: (sandbox: HostedSandbox, request: number): number[] => sandbox.failLoad(request),

  rest: ({ rest }: HostedSandbox): Promise<number | undefined> => rest.wait(),

  fitsAllowance: ({ kernel: { memory } }: HostedSandbox): boolean =>
    !memory.share || memory.share.counted === 0 || memory.share.freeForFiles >= 0,
};

/** What the host can ask of a sandbox's slot. A call may return a promise. */
export const slotCalls = {
  ...jobCalls,
  ...sandboxCalls,
  ...fileCalls,
  ...socketCalls,
  ...copyCalls,
  ...forkCalls,
  ...liveCalls,
  ...commandCalls,
  ...repeatableCalls,
  ...testCalls,
};

type SlotCalls = typeof slotCalls;
export type SlotCall = keyof SlotCalls;
export type ArgumentsOf<Name extends SlotCall> = SlotCalls[Name] extends (
  sandbox: HostedSandbox,
  ...args: infer Args
) => unknown
  ? Args
  : never;
type Unwrapped<Reply> = Reply extends Moving<infer Inner> ? Inner : Reply;
export type ResultOf<Name extends SlotCall> = Unwrapped<Awaited<ReturnType<SlotCalls[Name]>>>;
