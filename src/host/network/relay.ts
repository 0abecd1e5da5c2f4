import { concatBytes, fromByteString } from '../../base/bytes.ts';
import type { HeaderPair, SentResponse } from '../../platform/types.ts';
import { reconcile } from './coding.ts';
import type { HostSocket } from './host-socket.ts';
import type { MessageHead } from './http-reader.ts';
import { encodeHead, endToEnd, spelled, writeBody } from './http-writer.ts';
import type { Refusal } from './policy.ts';

const ERROR_HEADER = 'Hermitsh-Error';
const REASONS = { 400: 'Bad Request', 403: 'Forbidden', 502: 'Bad Gateway' } as const;

/** A response as the program is to see it. */
export interface Answer {
  readonly startLine: string;
  readonly headers: readonly HeaderPair[];
  readonly body: ReadableStream<Uint8Array> | null;
}

/** Clients look for the error in the first header, and for its code in the second. */
export function encodeRefusal({ status, message, code }: Refusal): Uint8Array {
  const line = message.replace(/[^ -~]/g, '?');
  const head = encodeHead(`HTTP/1.1 ${status} ${REASONS[status]}`, [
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
  const bodiless = request.method === 'HEAD' || status === 204 || status === 304 || !response.body;
  if (sent) {
    const kept = sent.filter(([name]) => /^content-encoding$/i.test(name) || headers.has(name));
    const keepsCase = sent.some(([name]) => /[A-Z]/.test(name));
    return { startLine, headers: keepsCase ? kept : spelled(kept), body: bodiless ? null : response.body };
  }
  // These describe a packed body that the program did not ask for, and would not get.
  if (bodiless && negotiates && headers.has('content-encoding'))
    return { startLine, headers: spelled(endToEnd(headers, 'content-encoding', 'content-length')), body: null };
  const accepted = request.headers.get('accept-encoding') ?? '';
  const body = bodiless ? null : await reconcile({ url, accepted, negotiates }, response, headers);
  return { startLine, headers: spelled(headers), body };
}

export async function relay(
  socket: HostSocket,
  request: MessageHead,
  { startLine, headers, body }: Answer,
  signal: AbortSignal,
): Promise<void> {
  const sized = headers.some(([name]) => /^content-length$/i.test(name));
  const chunked = body !== null && !sized && request.minorVersion > 0;
  await socket.write(encodeHead(startLine, chunked ? [...headers, ['Transfer-Encoding', 'chunked']] : headers), !body);
  if (body) await writeBody(socket, body, chunked, signal);
}
