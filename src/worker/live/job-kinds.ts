import type { Kernel } from '../../kernel/kernel.ts';
import { Job } from '../../kernel/process/job.ts';
import { type Kind, type Kinds, kind } from '../../kernel/state/graph.ts';
import { sizeIn } from '../../kernel/state/kinds.ts';
import { type Class, check, type Saved } from '../../kernel/state/saved.ts';
import type { JobSpec } from '../../protocol/slot.ts';
import { HostedJob } from '../hosted-job.ts';
import type { HostedSandbox } from '../hosted-sandbox.ts';
import { HostedSession } from '../hosted-session.ts';
import { jobFor } from '../job-for.ts';
import { RepeatableJob } from '../repeatable-job.ts';
import { HostedShell } from '../shell/hosted-shell.ts';

/** Nobody waits for the result of an `exec` in a copy, so there its output is streamed, for `attach`. */
function specIn(saved: Saved, isMove: boolean): JobSpec {
  const [terminal, session] = [saved.recordIfAny('terminal'), saved.textIfAny('session')];
  check(!(session && terminal), 'a session has a terminal');
  return {
    file: saved.text('file'),
    argv: saved.texts('argv'),
    env: saved.texts('env'),
    cwd: saved.text('cwd'),
    script: saved.flag('script'),
    detachJobs: saved.flag('detachJobs'),
    session,
    output: session || (isMove && saved.text('output') === 'captured') ? 'captured' : 'streamed',
    terminal: terminal && { ...sizeIn(terminal), keyboard: terminal.flag('keyboard') },
  };
}

/** The jobs that a sandbox is making from a graph. Those of a copy are numbered from `firstId`, and a move's keep theirs. */
export interface ArrivingJobs {
  readonly firstId: number | undefined;
  readonly made: Map<HostedJob, Saved>;
}

function make(saved: Saved, { host }: Kernel): HostedJob {
  const sandbox = host as HostedSandbox;
  const { firstId, made } = sandbox.live.arrivingJobs as ArrivingJobs;
  const id = firstId === undefined ? saved.int('id') : firstId + made.size;
  const job = jobFor(sandbox, id, specIn(saved.record('spec'), firstId === undefined));
  made.set(job, saved);
  return job;
}

export function jobKinds(): Kinds {
  const hosted = (type: Class<HostedJob>): Kind => ({ type, make });
  return {
    job: kind<Job, never>({
      type: Job,
      save: ({ observer }) => ({ observer }),
      make: (saved) => saved.object('observer', HostedJob).job,
    }),
    hostedJob: hosted(HostedJob),
    repeatableJob: hosted(RepeatableJob),
    session: hosted(HostedSession),
    shell: hosted(HostedShell),
  };
}
