import type { JobSpec } from '../protocol/slot.ts';
import { HostedJob } from './hosted-job.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';
import { HostedSession } from './hosted-session.ts';
import { RepeatableJob } from './repeatable-job.ts';
import { HostedShell } from './shell/hosted-shell.ts';

/** A job of the class that a spec calls for. It has no process yet. */
export function jobFor(sandbox: HostedSandbox, id: number, spec: JobSpec): HostedJob {
  if (spec.session) return new HostedSession(sandbox, id, spec);
  if (spec.terminal?.keyboard) return new HostedShell(sandbox, id, spec);
  return new (sandbox.repeatable && spec.output === 'streamed' ? RepeatableJob : HostedJob)(sandbox, id, spec);
}
