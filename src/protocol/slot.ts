import type { PoolBudget } from '../abi/instance-pool.ts';
import type { PlainProgram } from '../abi/plain/guest.ts';
import type { ByteString } from '../base/bytes.ts';
import type { Errno } from '../base/errno.ts';
import type { User } from '../fs/credentials.ts';
import type { FlatJournal } from '../fs/formats/flat-journal.ts';
import type { Installation } from '../fs/image/system-image.ts';
import type { Source } from '../fs/inode.ts';
import type { AllowanceSpec } from '../kernel/allowance.ts';
import type { ScriptReport } from '../kernel/coverage.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { MountBatch, MountSpec } from '../kernel/mounts/messages.ts';
import type { ExecRequest, Verdict } from '../kernel/process/consent.ts';
import type { Invocation, LaunchFailure } from '../kernel/process/launch.ts';
import type { Dialed, Endpoint } from '../kernel/sockets/routes.ts';
import type { Loaded } from '../kernel/sources.ts';
import type { WindowSize } from '../kernel/terminal/terminal.ts';
import type { Limits } from '../platform/types.ts';
import type { CommandEvent, CommandRequest } from './commands.ts';
import type { RunnerKind } from './runner.ts';

/** The messages between the host and its workers. All are plain data, apart from compiled modules and MessagePorts. */

export const STDOUT = 1;
export const STDERR = 2;
export type OutputFd = typeof STDOUT | typeof STDERR;

/** The programs of a sandbox, and the system image that they make. */
export interface Toolset {
  readonly key: number;
  readonly installation: Installation;
  /** For each ported program's name, the key under which a worker may keep its module for all sandboxes. */
  readonly moduleKeys: ReadonlyMap<ByteString, string>;
  /** For each, what tells its build from others. A saved process goes on only in the same. */
  readonly builds: ReadonlyMap<ByteString, string>;
}

export interface Determinism {
  readonly seed: number;
  /** The time at which the sandbox starts, in milliseconds since 1970. */
  readonly epoch: number;
  /** The owner's `network.fetch` answers requests, so it takes no virtual time. */
  readonly fakesFetch: boolean;
}

/** What a sandbox with no processes takes to another slot, besides its files. */
export interface Carried {
  readonly counters: Kernel['counters'];
  readonly elapsed: number;
  readonly drawn: number;
  /** Snapshots and stores leave them out. */
  readonly faults?: Kernel['faults'];
}

export interface SandboxSettings {
  readonly limits: Limits;
  readonly deterministic: Determinism | undefined;
  readonly startedAt: number;
  readonly user?: User;
  readonly machine?: string;
  readonly coverage?: boolean;
  /** Whether the host has an `onExec`. */
  readonly supervised?: boolean;
  /** The processes of its store are not to run. */
  readonly standsStill?: boolean;
  /** Where `network.allow` leads. */
  readonly endpoints?: readonly Endpoint[];
  /** Whether the host keeps a copy of the files, and so wants journals. */
  readonly journaled: boolean;
  readonly mounts: readonly MountSpec[] | undefined;
  /** Whether the host's store keeps the processes, and so wants patches. */
  readonly live?: boolean;
}

/** What sessions' next commands must be told in place of running. */
export type Notices = readonly (readonly [session: string, notice: string])[];

export interface Opening {
  readonly settings: SandboxSettings;
  /** A number is the key of a toolset that this worker has been sent before. */
  readonly toolset: number | Toolset;
  /** If there are many, the rest follow before any other call. A number is the key of files that the slot has kept. */
  readonly files: number | FlatJournal;
  readonly carried: Carried | undefined;
  readonly notices: Notices;
  readonly allowance: AllowanceSpec | undefined;
}

export interface JobSpec extends Invocation {
  /** Without any, standard input is /dev/null. With `open`, the host feeds it. */
  readonly stdin?: Uint8Array | 'open';
  /** Streamed output waits for the host to take it. Captured output does not, and ends at `outputBytes`. */
  readonly output: 'captured' | 'streamed';
  /** With a keyboard, one controlling terminal serves all three streams. Without, each output stream has its own. */
  readonly terminal?: WindowSize & { readonly keyboard: boolean };
  /** The invocation is `bash -c SCRIPT`. */
  readonly script?: boolean;
  /** Soon after the first process has ended, the output does too. What the others write from then on is dropped. */
  readonly detachJobs?: boolean;
  /** The host sees to it. A live store keeps it for when that host is gone. */
  readonly timeoutMs?: number;
  /** The name of a session, whose bash asks for one script after another. */
  readonly session?: string;
  /** The first process runs in the shell worker, at the other end of this. */
  readonly shellPort?: MessagePort;
}

export interface SessionScript {
  readonly text: ByteString;
  readonly cwd: ByteString | undefined;
  readonly env: readonly ByteString[];
  readonly stdin: Uint8Array | 'open';
  readonly keepShell: boolean;
  readonly timeoutMs?: number;
}

/** Smaller buffers are quicker to copy than to transfer. */
export const TRANSFER_FROM_BYTES = 16 * 1024;

/** How much streamed output may be on its way. */
export const OUTPUT_WINDOW = 512 * 1024;

export interface JobEvents {
  /** The sandbox has as many processes as it may. Nothing follows. */
  refused(): void;
  /** The program is running, or could not be started. */
  started(pid: number, failure?: LaunchFailure): void;
  output(stream: OutputFd, bytes: Uint8Array): void;
  outputEnded(stream: OutputFd): void;
  /** The first process has ended. `fault` says why, if the runtime ended it. */
  exited(status: number, fault?: string): void;
  /** The job has been stopped for passing a limit. */
  exceeded(limit: keyof Limits): void;
  /** Nothing in the sandbox can ever run again. The job is left for the host to stop. */
  stuck(waits: string): void;
  /** A session's script has ended. */
  scriptDone(exitCode: number, cwd: ByteString): void;
  /** It never began: its directory cannot be entered or, with zero, it was stopped. */
  scriptSkipped(errno: Errno | 0): void;
}

/** A program's name starts with this if it is a plain WASI program of the option `programs`. */
export const PLAIN_PREFIX = 'wasi:';
export const MAX_PLAIN_BYTES = 128 * 1024 * 1024;
export const TOO_LARGE = `it is larger than ${MAX_PLAIN_BYTES} bytes`;

/** Text says why it cannot run. */
export type PlainOutcome = PlainProgram | string | Errno;

/** What a slot may ask of the host. A failure is an errno. */
export interface HostServices {
  /** Answers once the host has dealt with all that came before. */
  catchUp(): Promise<void>;
  onExec(request: ExecRequest): Promise<Verdict | Errno>;
  /** Takes what has been counted since the last time. */
  addCoverage(scripts: readonly ScriptReport[]): Promise<void>;
  portOpened(port: number): Promise<void>;
  /** Answers the requests on a connection, which is closed afterwards. One to /dev/network has dialed nothing. */
  serveGateway(socket: number, authoritySeed: ByteString, dialed: Dialed | undefined): Promise<void>;
  /** Gives the certificate of the authority that has this seed. */
  loadAuthority(seed: ByteString): Promise<ByteString | Errno>;
  /** Answers with what the command then asks for. */
  tellCommand(pid: number, event: CommandEvent): Promise<readonly CommandRequest[]>;
  /** Takes a name from the option `programs`, or the bytes of a file. */
  loadPlain(source: ByteString | Uint8Array): Promise<PlainOutcome>;
  /** Text says why the bytes are no side module. */
  loadSide(bytes: Uint8Array): Promise<WebAssembly.Module | string | Errno>;
  /** Puts a runner for a program at the other end of `port`, if a slot is idle. */
  lendSlot(port: MessagePort, program: ByteString): Promise<boolean | Errno>;
  loadProgram(name: ByteString): Promise<WebAssembly.Module | Errno>;
  loadSource(source: Source, isDirectory: boolean): Promise<Loaded>;
}

export type HostEvent =
  | readonly [kind: 'job', job: number, name: keyof JobEvents, ...args: unknown[]]
  | readonly [kind: 'reply', request: number, value: unknown]
  /** A request number of zero asks for no answer. */
  | readonly [kind: 'ask', request: number, service: keyof HostServices, args: unknown[]]
  /** The kernel threw. Its processes are gone and its requests will not be answered. */
  | readonly [kind: 'broke', reason: string];

/** From a slot. The journal applies first, so that whatever an event reports is in the host's copy by then. */
export type Update = readonly [
  sandbox: number,
  events: readonly HostEvent[],
  journal?: FlatJournal,
  quiet?: Carried,
  mounts?: MountBatch,
  /** For a live store: the processes at the same moment as the files. */
  patch?: Uint8Array,
  /** The sandbox's clock, if that is virtual. */
  elapsed?: number,
];

/** To a worker. A request number of zero asks for no reply. */
export type Order =
  | readonly [kind: 'setUp', budget: PoolBudget, cores: number]
  | readonly [kind: 'open', sandbox: number, opening: Opening]
  | readonly [kind: 'call', sandbox: number, request: number, name: string, args: unknown[]]
  | readonly [kind: 'close', sandboxOrLine: number]
  | readonly [kind: 'release', keptFiles: number]
  /** Starts a runner. An update with no events says that it has ended. */
  | readonly [kind: 'run', line: number, runner: RunnerKind, port: MessagePort, module: WebAssembly.Module]
  | readonly [kind: 'ping', line: number];
