import { type ExecResult, SandboxError, type SandboxErrorCode } from 'hermitsh';
import { nameTaken, noSuchName } from '../base/names.ts';
import { jsonResponse } from './bodies.ts';

export interface Failure {
  error: { code: string; message: string };
  /** What the script had written. */
  result?: ExecResult<string | Uint8Array>;
}

/** A failure that has an HTTP status of its own. */
export class Refusal extends SandboxError {
  constructor(
    readonly status: number,
    code: SandboxErrorCode,
    message: string,
  ) {
    super(code, message);
  }
}

export const badRequest = (message: string): Refusal => new Refusal(400, 'INVALID_ARGUMENT', message);

export const unknownName = (name: string): Refusal => new Refusal(404, 'NOT_FOUND', noSuchName('sandbox', name));

export const duplicateName = (name: string): Refusal =>
  new Refusal(409, 'INVALID_ARGUMENT', nameTaken('sandbox', name));

export const lostSession = (name: string): Refusal =>
  new Refusal(
    410,
    'NO_SHELL',
    `the command did not run: the session ${JSON.stringify(name)} ended when its sandbox was restarted. ` +
      'Its working directory, variables and jobs are gone, and its name now starts a new shell',
  );

export const tooManySandboxes = (limit: number): Refusal =>
  new Refusal(429, 'LIMIT', `the server has as many sandboxes as it may (${limit})`);

/** A run that was cut short is not a 408 or a 504, which clients and proxies repeat by themselves. */
const STATUSES: Readonly<Record<string, number>> = {
  INVALID_ARGUMENT: 400,
  NOT_FOUND: 400,
  CONFLICT: 409,
  DISPOSED: 410,
  NO_SHELL: 410,
  TIMEOUT: 422,
  LIMIT: 422,
  ABORTED: 422,
  ENOENT: 404,
};

export function describeFailure(error: unknown): [status: number, body: Failure] {
  const { code, message, result, syscall } = error as SandboxError & { syscall?: string };
  if (error instanceof SandboxError || syscall) {
    const status = error instanceof Refusal ? error.status : (STATUSES[code] ?? (syscall ? 400 : 500));
    return [status, { error: { code, message }, result }];
  }
  console.error(error);
  return [500, { error: { code: 'CRASHED', message: 'the server failed; its log says why' } }];
}

export function failureResponse(error: unknown): Response {
  const [status, body] = describeFailure(error);
  return jsonResponse(body, status, status === 401 ? { 'www-authenticate': 'Bearer' } : {});
}
