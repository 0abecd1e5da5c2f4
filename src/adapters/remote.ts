import { type ExecResult, SandboxError, type SandboxErrorCode } from 'hermitsh';

/** Where `hermitsh/server` is served. */
export interface Remote {
  url: string | URL;
  token: string | undefined;
  fetch?: typeof fetch;
}

export interface RemoteCommand {
  argv: readonly string[];
  stdin: string | undefined;
  timeoutMs: number;
  env: Readonly<Record<string, string>> | undefined;
  detachJobs: boolean;
}

interface Failure {
  error?: { code: SandboxErrorCode; message: string };
  result?: ExecResult;
}

/** The server ends a command at its timeout. This is for a server that has stopped answering. */
const GRACE_MS = 30_000;
const MAX_TIMER_MS = 2 ** 31 - 1;

export async function execRemotely(
  { url, token, fetch: send = fetch }: Remote,
  name: string,
  command: RemoteCommand,
  signal: AbortSignal | undefined,
): Promise<ExecResult> {
  if (!token) throw new SandboxError('UNAUTHORIZED', 'execTool needs the option token');
  const base = new URL(url);
  const endpoint = new URL(`${base.pathname.replace(/\/$/, '')}/sandboxes/${encodeURIComponent(name)}/exec`, base);
  const overdue = AbortSignal.timeout(Math.min(MAX_TIMER_MS, Math.ceil(Math.max(0, command.timeoutMs)) + GRACE_MS));
  let response: Response;
  let body: ExecResult & Failure;
  try {
    response = await send(endpoint, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify(command),
      signal: signal ? AbortSignal.any([signal, overdue]) : overdue,
    });
    const isJson = response.headers.get('content-type')?.startsWith('application/json');
    body = JSON.parse(await response.text().then((text) => (isJson ? text : '{}')));
  } catch (error) {
    const { message } = ((error as Error).cause ?? error) as Error;
    const code = signal?.aborted ? 'ABORTED' : overdue.aborted ? 'TIMEOUT' : 'NETWORK';
    throw new SandboxError(code, `no answer from ${base.origin}: ${message}`, { cause: error });
  }
  if (response.ok && typeof body?.exitCode === 'number') return body;
  const { code = 'NETWORK', message = `${base.origin} did not answer as a hermitsh server` } = body?.error ?? {};
  throw Object.assign(new SandboxError(code, `${message} (HTTP ${response.status})`), { result: body?.result });
}
