import { encodeText, fromByteString } from '../../base/bytes.ts';
import { isRoot } from '../../fs/credentials.ts';
import { type Graph, KindTable, saveGraph } from '../../kernel/state/graph.ts';
import { KERNEL_KINDS, saveKernel } from '../../kernel/state/kinds.ts';
import type { SavedClock } from '../../protocol/live.ts';
import type { Blobs } from '../../protocol/patches.ts';
import type { HostedSandbox } from '../hosted-sandbox.ts';
import { HostedSession } from '../hosted-session.ts';
import { jobKinds } from './job-kinds.ts';
import { sessionScript } from './session-script.ts';
import { taskKinds } from './task-kinds.ts';

/**
 * Raise it when a graph that was saved earlier would be misread. Its processes are then lost, as with another build of
 * their programs. A new field that may be missing needs no new version.
 */
export const GRAPH_VERSION = 1;

/** The blobs that every release reads. Each is JSON. */
export const OUTLINE = 'outline';
export const OBJECTS = 'objects';
export const scriptBlob = (session: string): string => `script ${session}`;

let table: KindTable | undefined;

/** Made at the first use, since most threads never save a process. */
export function kinds(): KindTable {
  table ??= new KindTable({ ...KERNEL_KINDS, ...jobKinds(), ...taskKinds() });
  return table;
}

export function clockOf({ carried, slot, settings: { deterministic } }: HostedSandbox): SavedClock {
  const determinism = deterministic && { seed: deterministic.seed, epoch: deterministic.epoch };
  return { carried: { ...carried, faults: undefined }, savedAt: slot.loop.preciseNow(), determinism };
}

export function graphOf(sandbox: HostedSandbox): Graph {
  const { kernel, jobs, sockets } = sandbox;
  const hostEnds = [...sockets.ends.values()].map(({ stream }) => stream);
  return saveGraph({ ...saveKernel(kernel), jobs: [...jobs.values()], hostEnds }, kinds(), kernel);
}

/** With `outlasts`, they may be read by another release, which needs each session as a script. */
export function blobsOf(sandbox: HostedSandbox, { objects, blobs }: Graph, outlasts: boolean): Blobs {
  const json = (value: unknown): Uint8Array => encodeText(JSON.stringify(value));
  const sessions = [...sandbox.jobs.values()].flatMap((job) => {
    if (!(job instanceof HostedSession) || job.cwd === undefined || job.leader.exited) return [];
    const { spec, leader, cwd, isRunning } = job;
    const script = outlasts ? sessionScript(sandbox, leader, isRunning) : undefined;
    if (script !== undefined) blobs.set(scriptBlob(spec.session as string), fromByteString(script));
    return [{ name: spec.session, user: isRoot(leader.credentials) ? 'root' : 'user', cwd }];
  });
  const processes = [...sandbox.kernel.processes.values()].flatMap(({ exited, argv }) => (exited ? [] : [argv]));
  const notices = sandbox.live.notices.map(([name, notice]) => ({ name, notice }));
  return blobs.set(OUTLINE, json({ version: GRAPH_VERSION, processes, sessions, notices })).set(OBJECTS, json(objects));
}
