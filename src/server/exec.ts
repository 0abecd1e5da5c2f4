import type { ExecOptions, ExecResult, Sandbox } from 'hermitsh';
import { execWords } from '../adapters/words.ts';
import { badRequest, describeFailure } from './refusals.ts';

export const NDJSON = 'application/x-ndjson';

export interface ExecRequest extends Pick<ExecOptions, 'args' | 'env' | 'cwd' | 'timeoutMs' | 'stripAnsi'> {
  script?: string;
  argv?: string[];
  stdin?: string;
  session?: string;
}

type TimedResult = ExecResult & { duration: number };

const DEFAULT_TIMEOUT_MS = 60_000;

/** The sandbox checks the rest. */
export function checkExecRequest(request: ExecRequest, maxTimeoutMs: number): ExecRequest {
  const { script, argv, args, session, timeoutMs = Math.min(DEFAULT_TIMEOUT_MS, maxTimeoutMs) } = request;
  if ((script === undefined) === (argv === undefined)) throw badRequest('give either script or argv');
  if (argv !== undefined && (args ?? session) !== undefined) throw badRequest('args and session go with script');
  if (timeoutMs > maxTimeoutMs) throw badRequest(`timeoutMs may be at most ${maxTimeoutMs}`);
  return { ...request, timeoutMs };
}

export async function run(
  sandbox: Sandbox,
  { script = '', argv, session, ...given }: ExecRequest,
  hooks: ExecOptions,
): Promise<TimedResult> {
  const started = performance.now();
  const options = { ...given, ...hooks };
  let result: ExecResult;
  if (argv !== undefined) result = await execWords(sandbox, argv, options);
  else if (session === undefined) result = await sandbox.exec(script, options);
  else result = await (await sandbox.session(session)).exec(script, { stdin: '', ...options });
  return { ...result, duration: Math.round(performance.now() - started) };
}

/** One JSON object a line: the output as it comes, and then how it ended. A client that leaves stops the run. */
export function streamed(start: (hooks: ExecOptions) => Promise<TimedResult>, signal: AbortSignal): Response {
  const cancelled = new AbortController();
  const encoder = new TextEncoder();
  const body = new ReadableStream<Uint8Array>({
    start(controller): void {
      const send = (event: object): void => {
        if (!cancelled.signal.aborted) controller.enqueue(encoder.encode(`${JSON.stringify(event)}\n`));
      };
      void start({
        signal: AbortSignal.any([signal, cancelled.signal]),
        onStdout: (stdout) => send({ stdout }),
        onStderr: (stderr) => send({ stderr }),
      })
        .then(
          ({ stdout: _, stderr: __, ...ending }) => send(ending),
          (error) => send({ error: describeFailure(error)[1].error }),
        )
        .then(() => cancelled.signal.aborted || controller.close());
    },
    cancel: (): void => cancelled.abort(),
  });
  return new Response(body, { headers: { 'content-type': NDJSON, 'cache-control': 'no-store, no-transform' } });
}
