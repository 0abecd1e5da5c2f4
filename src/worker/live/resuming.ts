import { NO_BYTES, toByteString } from '../../base/bytes.ts';
import { SIGKILL } from '../../base/constants.ts';
import { HostClock, VirtualClock } from '../../kernel/clock.ts';
import { exitProcess } from '../../kernel/process/lifecycle.ts';
import type { Process } from '../../kernel/process/process.ts';
import type { Routine } from '../../kernel/process/task.ts';
import { SocketStream } from '../../kernel/sockets/stream.ts';
import { type Graph, GraphReader } from '../../kernel/state/graph.ts';
import { asRoot } from '../../kernel/state/inodes.ts';
import { reviveKernel } from '../../kernel/state/kinds.ts';
import { check, checkRoom, Saved } from '../../kernel/state/saved.ts';
import type { Resumed, ResumedJob, Resuming, SavedClock, SessionRemains } from '../../protocol/live.ts';
import { applyPatches, clockIn, parseSaved } from '../../protocol/patches.ts';
import type { Notices } from '../../protocol/slot.ts';
import type { HostedJob } from '../hosted-job.ts';
import type { HostedSandbox } from '../hosted-sandbox.ts';
import { HostedSession } from '../hosted-session.ts';
import { HostedShell } from '../shell/hosted-shell.ts';
import { GRAPH_VERSION, kinds, OBJECTS, OUTLINE, scriptBlob } from './saving.ts';

/** Saved memory has what a process is not charged for too: its program's data, and the stack that it has left. */
const UNCOUNTED_BYTES = 64 * 1024 * 1024;

/** Processes that are about to go on. Without a graph, they are all lost. */
export interface Arrival {
  readonly clock: SavedClock;
  readonly graph: Graph | undefined;
  readonly processes: Resumed['lostProcesses'];
  readonly sessions: readonly SessionRemains[];
  readonly notices?: Notices;
}

function* arrivalIn(patches: Uint8Array, memoryBytes: number): Routine<Arrival> {
  const blobs = yield* applyPatches(patches, 2 * memoryBytes + UNCOUNTED_BYTES);
  const outline = new Saved(parseSaved(blobs.get(OUTLINE) ?? NO_BYTES));
  const objects = outline.int('version') === GRAPH_VERSION ? parseSaved(blobs.get(OBJECTS) ?? NO_BYTES) : undefined;
  check(objects === undefined || Array.isArray(objects), 'its objects are no list');
  const sessions = outline.records('sessions').map((session): SessionRemains => {
    const [name, cwd] = [session.text('name'), session.text('cwd')];
    const script = blobs.get(scriptBlob(name));
    // Or a session that is named many times would multiply it.
    blobs.delete(scriptBlob(name));
    return {
      name,
      cwd,
      user: session.text('user') === 'root' ? 'root' : 'user',
      script: script && toByteString(script),
    };
  });
  const processes = outline.list('processes', (items, at) => items.texts(at));
  const notices = (outline.has('notices') ? outline.records('notices') : []).map(
    (entry) => [entry.text('name'), entry.text('notice')] as const,
  );
  return { clock: clockIn(patches), graph: objects && { objects, blobs }, processes, sessions, notices };
}

function describe(job: HostedJob): ResumedJob {
  const { session } = job.spec;
  const kind = session ? 'session' : job instanceof HostedShell ? 'shell' : 'program';
  return {
    id: job.id,
    pid: job.leader.pid,
    kind,
    name: session ?? '',
    cwd: job instanceof HostedSession ? job.cwd : undefined,
  };
}

/** Gives a sandbox the processes of `patches`, or of a live fork. They go on at `carryOn`, when the host can hear of them. */
export function* resume(
  sandbox: HostedSandbox,
  agent: Process,
  patches: Uint8Array | undefined,
  how: Resuming,
  firstJob: number,
): Routine<Resumed> {
  const { kernel, live, slot } = sandbox;
  live.pause = 'resuming';
  const arrival = patches ? yield* arrivalIn(patches, kernel.limits.memoryBytes) : (live.arrival as Arrival);
  live.arrival = undefined;
  const { clock: saved, graph, processes, sessions, notices: savedNotices = [] } = arrival;
  const notices = how === 'copy' ? [] : savedNotices;
  live.notices = notices;
  if (!graph) return { jobs: [], lostProcesses: processes, lostSessions: sessions, notices };
  const { carried } = sandbox;
  const { clock } = kernel;
  const made = new Map<HostedJob, Saved>();
  const reader = new GraphReader(graph, kinds(), kernel);
  yield* reader.fetch(asRoot(agent));

  if (clock instanceof HostClock) {
    const now = slot.loop.preciseNow();
    clock.startedAt = (how === 'copy' ? now : Math.min(now, saved.savedAt)) - saved.carried.elapsed;
    kernel.readClock();
  }
  live.arrivingJobs = { firstId: how === 'move' ? undefined : firstJob, made };
  reader.revive((root) => {
    reviveKernel(root, kernel);
    for (const end of root.objects('hostEnds', SocketStream)) root.later('running', () => end.close(true));
  });
  live.arrivingJobs = undefined;
  checkRoom(kernel.memory.used <= kernel.memory.limit);
  // Making the objects must not show.
  kernel.counters = carried.counters;
  if (clock instanceof VirtualClock) clock.elapsed = carried.elapsed;

  const lost = new Set([...kernel.processes.values()].filter(({ exited, task }) => !exited && !task));
  const open = [...made].filter(([job]) => sandbox.jobs.get(job.id) === job);
  const going = open.map(([job]) => job).filter(({ spec, leader }) => !spec.session || !lost.has(leader));
  const names = new Set(going.map(({ spec }) => spec.session));
  const resumed = {
    jobs: going.map(describe),
    lostProcesses: [...lost].map(({ argv }) => argv),
    lostSessions: sessions.filter(({ name }) => !names.has(name)),
    notices,
  };
  // A session that has lost its shell must get a new one, or its variables would be lost too.
  live.standsStill = sandbox.settings.standsStill === true && resumed.lostSessions.length === 0;
  if (how === 'store') live.restAfterResuming();
  live.carryOn = (): void => {
    for (const [job, fields] of open) job[how === 'move' ? 'moved' : 'copied'](fields);
    reader.do('running');
    for (const process of lost) {
      process.fault = 'its program is missing, or of another build';
      exitProcess(process, SIGKILL);
    }
  };
  return resumed;
}
