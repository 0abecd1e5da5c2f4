export type SandboxErrorCode =
  | 'TIMEOUT'
  | 'ABORTED'
  | 'LIMIT'
  | 'CRASHED'
  | 'DISPOSED'
  | 'NO_SHELL'
  | 'NOT_FOUND'
  | 'INVALID_ARGUMENT'
  | 'WRITE_FAILED'
  | 'CONFLICT'
  | 'UNAUTHORIZED'
  | 'NETWORK';

export interface ExecResult<Output extends string | Uint8Array = string> {
  stdout: Output;
  stderr: Output;
  exitCode: number;
}

/** A failure of a call itself. A script that exits with a non-zero status is a result, and not one of these. */
export class SandboxError extends Error {
  override readonly name = 'SandboxError';
  /** What the script had written when the call failed. */
  result?: ExecResult<string | Uint8Array>;

  constructor(
    readonly code: SandboxErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Adds a paragraph to the message, at its end or after its first. */
export function addDetail(error: Error, detail: string, where: 'first' | 'last'): void {
  const { message } = error;
  error.message = message.replace(where === 'first' ? /(?=\n\n)|$/ : /$/, () => `\n\n${detail}`);
  error.stack = error.stack?.replace(message, () => error.message);
}

export const invalid = (message: string): SandboxError => new SandboxError('INVALID_ARGUMENT', message);

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const limitMessage = (limit: string, value: number): string =>
  `the limit ${limit} (${value}) was reached; the option limits.${limit} raises it`;

export const runtimeLimitMessage = (value: number): string =>
  `the limit on all sandboxes together (${value}) was reached; the option memoryBytes of Runtime raises it`;

export const limitError = (limit: string, value: number): SandboxError =>
  new SandboxError('LIMIT', limitMessage(limit, value));

export const abortedError = ({ reason }: AbortSignal): SandboxError =>
  new SandboxError('ABORTED', `the call was aborted: ${messageOf(reason)}`, { cause: reason });

export const callbackError = (name: string, cause: unknown): SandboxError =>
  new SandboxError('ABORTED', `${name} threw: ${messageOf(cause)}`, { cause });

export const restoredError = (): SandboxError =>
  new SandboxError('ABORTED', 'the sandbox has been restored to a checkpoint');

export const disposedError = (): SandboxError => new SandboxError('DISPOSED', 'the sandbox has been disposed');
