import { type Sandbox, SandboxError } from 'hermitsh';

/** Joins the user's terminal to a shell in the sandbox, and leaves the terminal as it was. */
export async function interact(sandbox: Sandbox, timeoutMs: number | undefined): Promise<number> {
  const { stdin, stdout } = process;
  const shell = await sandbox.startShell({
    cols: stdout.columns || undefined,
    rows: stdout.rows || undefined,
    terminal: { write: (text: string, written?: () => void): void => void stdout.write(text, written) },
  });
  const type = (keys: Buffer): void => {
    if (shell.running) shell.write(keys);
  };
  const hangUp = (): void => void shell.close();
  const deadline = timeoutMs === undefined ? undefined : AbortSignal.timeout(Math.ceil(timeoutMs));
  deadline?.addEventListener('abort', hangUp);
  stdin.setRawMode(true).on('data', type).on('end', hangUp);
  stdout.on('resize', () => shell.resize(stdout.columns, stdout.rows));
  process.on('SIGHUP', hangUp).on('SIGTERM', hangUp);

  const { exitCode, error } = await shell.closed;
  stdin.setRawMode(false).destroy();
  if (deadline?.aborted) throw new SandboxError('TIMEOUT', `the shell ran for longer than --timeout (${timeoutMs} ms)`);
  if (error) throw error;
  return exitCode;
}
