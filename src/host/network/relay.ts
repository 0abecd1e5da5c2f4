import { concatBytes, fromByteString } from '../../base/bytes.ts';
import type { HeaderPair, SentResponse } from '../../platform/types.ts';
import { reconcile } from './coding.ts';
import type { Wire } from './host-socket.ts';
import type { MessageHead } from './http-reader.ts';
import { encodeHead, endToEnd, spelled, writeBody } from './http-writer.ts';
import type { Refusal } from './policy.ts';

const ERROR_HEADER = 'Hermitsh-Error';
const REASONS = { 400: 'Bad Request', 403: 'Forbidden', 502: 'Bad Gateway' } as const;

/** A response as the program is to see it. */
export interface Answer {
  readonly status: number;
  readonly startLine: string;
  readonly headers: readonly HeaderPair[];
  readonly body: ReadableStream<Uint8Array> | null;
}

const hasNoBody = ({ method }: MessageHead, status: number): boolean =>
  method === 'HEAD' || status === 204 || status === 304;

/**
 * Clients of /dev/network look for the error in the first header, and for its code in the second. Ordinary clients show
 * only the status line, so for them it is there too.
 */
export function encodeRefusal({ status, message, code }: Refusal, isOrdinary: boolean): Uint8Array {
  const line = message.replace(/[^ -~]/g, '?');
  const head = encodeHead(`HTTP/1.1 ${status} ${REASONS[status]}${isOrdinary ? ` (${line})` : ''}`, [
    [ERROR_HEADER, line],
    ...(code ? [['Hermitsh-Code', code] as const] : []),
    ['Content-Type', 'text/plain'],
    ['Content-Length', String(line.length + 1)],
  ]);
  return concatBytes([head, fromByteString(`${line}\n`)]);
}

export async function answerFrom(
  url: URL,
  request: MessageHead,
  response: SentResponse,
  negotiates: boolean,
): Promise<Answer> {
  const { status, statusText, sent } = response;
  const startLine = `HTTP/1.1 ${status} ${statusText}`;
  const headers = endToEnd(response.headers, ERROR_HEADER.toLowerCase());
  const bodiless = hasNoBody(request, status) || !response.body;
  if (sent) {
    const kept = sent.filter(([name]) => /^content-encoding$/i.test(name) || headers.has(name));
    const keepsCase = sent.some(([name]) => /[A-Z]/.test(name));
    return { status, startLine, headers: keepsCase ? kept : spelled(kept), body: bodiless ? null : response.body };
  }
  // These describe a packed body that the program did not ask for, and would not get.
  if (bodiless && negotiates && headers.has('content-encoding'))
    return { status, startLine, headers: spelled(endToEnd(headers, 'content-encoding', 'content-length')), body: null };
  const accepted = request.headers.get('accept-encoding') ?? '';
  const body = bodiless ? null : await reconcile({ url, accepted, negotiates }, response, headers);
  return { status, startLine, headers: spelled(headers), body };
}

/** Returns whether the connection can carry another request, which it does only if `mayKeep` is set. */
export async function relay(
  wire: Wire,
  request: MessageHead,
  { status, startLine, headers, body }: Answer,
  signal: AbortSignal,
  mayKeep: boolean,
): Promise<boolean> {
  const length = headers.find(([name]) => /^content-length$/i.test(name))?.[1];
  const chunked = body !== null && length === undefined && request.minorVersion > 0;
  const isEmpty = hasNoBody(request, status);
  const keeps = mayKeep && (isEmpty || chunked || length !== undefined);
  const framed: readonly HeaderPair[] = chunked ? [...headers, ['Transfer-Encoding', 'chunked']] : headers;
  await wire.write(encodeHead(startLine, framed, keeps ? 'keep-alive' : 'close'), !body && !keeps);
  let sent = 0;
  const write = (bytes: Uint8Array, last?: boolean): Promise<void> => {
    sent += bytes.length;
    return wire.write(bytes, last && !keeps);
  };
  if (body) await writeBody({ write }, body, chunked, signal);
  // After a body of the wrong length, the client could not tell where the next response starts.
  if (keeps && !isEmpty && !chunked && sent !== Number(length)) throw new Error('the body has another length');
  return keeps;
}
