import type { ExecOptions, ExecResult, Sandbox, SandboxError, Session, SessionExecOptions } from 'hermitsh';
import { execWords } from '../adapters/words.ts';
import { badRequest, describeFailure, Refusal } from './refusals.ts';
import type { SandboxRegistry } from './registry.ts';

export const NDJSON = 'application/x-ndjson';

export interface ExecBody extends Pick<ExecOptions, 'args' | 'detachJobs' | 'env' | 'cwd' | 'timeoutMs' | 'stripAnsi'> {
  script?: string;
  argv?: string[];
  stdin?: string;
  session?: string;
  keepShell?: boolean;
}

type TimedResult = ExecResult & { duration: number };

const DEFAULT_TIMEOUT_MS = 60_000;
const EVENTS_AHEAD = 4;

/** The sandbox checks the rest. */
export function checkExecBody(request: ExecBody, maxTimeoutMs: number): ExecBody {
  const { script, argv, args, session, timeoutMs = Math.min(DEFAULT_TIMEOUT_MS, maxTimeoutMs) } = request;
  if ((script === undefined) === (argv === undefined)) throw badRequest('give either script or argv');
  if (argv !== undefined && (args ?? session) !== undefined) throw badRequest('args and session go with script');
  if (session === undefined && request.keepShell !== undefined) throw badRequest('keepShell goes with session');
  if (timeoutMs > maxTimeoutMs) throw badRequest(`timeoutMs may be at most ${maxTimeoutMs}`);
  return { ...request, timeoutMs };
}

/** A proxy may repeat a request that got a 500, and it would then run in the new shell. */
function inSession(session: Session, script: string, options: SessionExecOptions): Promise<ExecResult> {
  return session.exec(script, options).catch((error: SandboxError) => {
    throw error.code === 'CRASHED' && !error.result ? new Refusal(410, 'NO_SHELL', error.message) : error;
  });
}

export async function run(
  registry: SandboxRegistry,
  sandbox: Sandbox,
  { script = '', argv, session, keepShell = true, ...given }: ExecBody,
  hooks: ExecOptions,
): Promise<TimedResult> {
  const started = performance.now();
  const options = { ...given, ...hooks };
  let result: ExecResult;
  if (argv !== undefined) result = await execWords(sandbox, argv, options);
  else if (session === undefined) result = await sandbox.exec(script, options);
  else result = await inSession(await registry.session(sandbox, session), script, { stdin: '', keepShell, ...options });
  return { ...result, duration: Math.round(performance.now() - started) };
}

/**
 * One JSON object a line: the output as it comes, and then how it ended. The script waits for a client that falls
 * behind, and stops for one that leaves.
 */
export function streamed(start: (hooks: ExecOptions) => Promise<TimedResult>, signal: AbortSignal): Response {
  const cancelled = new AbortController();
  const encoder = new TextEncoder();
  // An event becomes JSON, which may be six times its size, only when the client is ready for it.
  const { readable, writable } = new TransformStream<object, Uint8Array>(
    { transform: (event, controller) => controller.enqueue(encoder.encode(`${JSON.stringify(event)}\n`)) },
    { highWaterMark: EVENTS_AHEAD },
  );
  const writer = writable.getWriter();
  const send = (event: object): void => void writer.write(event).catch(() => {});
  writer.closed.catch(() => cancelled.abort());
  void start({
    signal: AbortSignal.any([signal, cancelled.signal]),
    onOutput: (text, stream) => {
      send({ [stream]: text });
      return (writer.desiredSize ?? 0) > 0 ? undefined : writer.ready;
    },
  })
    .then(
      ({ stdout: _, stderr: __, ...ending }) => send(ending),
      (error) => send({ error: describeFailure(error)[1].error }),
    )
    .then(() => writer.close().catch(() => {}));
  return new Response(readable, { headers: { 'content-type': NDJSON, 'cache-control': 'no-store, no-transform' } });
}
