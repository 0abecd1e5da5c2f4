import { concatBytes, NO_BYTES } from '../../base/bytes.ts';
import * as is from '../../base/checks.ts';
import { abortedError, invalid, messageOf, SandboxError } from '../../base/errors.ts';
import type { SandboxLink } from '../sandbox-link.ts';
import { ConnectionFailure, HostSocket } from './host-socket.ts';
import { HttpReader } from './http-reader.ts';
import { encodeHead, endToEnd, spelled, writeBody } from './http-writer.ts';
import { MAX_REDIRECTS, type Outgoing, REDIRECTS, redirected } from './redirects.ts';

const WITHOUT_BODY = [204, 205, 304];
/** This much is read before it is asked for, so that a short response frees its connection even if nobody reads it. */
const READ_AHEAD_BYTES = 64 * 1024;

export const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
export const pathRule: is.Rule = [
  'a string that starts with /',
  (value) => typeof value === 'string' && value[0] === '/',
];
const methodRule: is.Rule = ['a word such as GET', (value) => TOKEN.test(value as string)];
const redirectRule: is.Rule = ["'follow', 'manual' or 'error'", (value) => /^(follow|manual|error)$/.test(`${value}`)];

/** Request is not used, since a browser's would drop Cookie and Host. */
async function toOutgoing(url: URL, { method = 'GET', headers: given, body }: RequestInit): Promise<Outgoing> {
  is.check('the method', method, methodRule);
  const request = { url, method: method.toUpperCase(), headers: endToEnd(new Headers(given)) };
  if (body instanceof ReadableStream) return { ...request, body };
  const encoded = new Response(body);
  const type = encoded.headers.get('content-type');
  if (type && !request.headers.has('content-type')) request.headers.set('content-type', type);
  const bodiless = !encoded.body && ['GET', 'HEAD'].includes(request.method);
  request.headers.delete('content-length');
  return { ...request, body: bodiless ? undefined : new Uint8Array(await encoded.arrayBuffer()) };
}

async function send(
  socket: HostSocket,
  { url, method, headers: given, body }: Outgoing,
  ended: AbortSignal,
): Promise<void> {
  const headers = new Headers(given);
  const streamed = body instanceof ReadableStream;
  const chunked = streamed && !headers.has('content-length');
  if (!headers.has('host')) headers.set('host', url.host);
  if (chunked) headers.set('transfer-encoding', 'chunked');
  if (body && !streamed) headers.set('content-length', String(body.length));
  const head = encodeHead(`${method} ${url.pathname}${url.search} HTTP/1.1`, spelled(headers));
  await socket.write(streamed ? head : concatBytes([head, body ?? NO_BYTES]), !streamed);
  if (streamed) await writeBody(socket, body, chunked, ended);
}

/** As with fetch, the body comes decoded. The headers are made to agree with that. */
function decoded(body: ReadableStream<Uint8Array>, headers: Headers): ReadableStream<Uint8Array> {
  const coding = headers.get('content-encoding')?.toLowerCase().replace('x-gzip', 'gzip');
  if (coding !== 'gzip' && coding !== 'deflate') return body;
  headers.delete('content-encoding');
  headers.delete('content-length');
  return (body as ReadableStream<BufferSource>).pipeThrough(new DecompressionStream(coding));
}

async function exchange(link: SandboxLink, request: Outgoing, signal: AbortSignal | undefined): Promise<Response> {
  const port = Number(request.url.port || 80);
  const socket = await HostSocket.dial(link, port);
  const ended = new AbortController();
  let uploadFailure: unknown;
  const end = (): void => {
    signal?.removeEventListener('abort', end);
    ended.abort();
    socket.close();
  };
  const fail = (error: unknown): never => {
    end();
    if (signal?.aborted) throw abortedError(signal);
    const cause = uploadFailure ?? error;
    throw cause instanceof SandboxError
      ? cause
      : new TypeError(`the request to port ${port} failed: ${messageOf(cause)}`, { cause });
  };
  if (signal?.aborted) fail(undefined);
  signal?.addEventListener('abort', end);
  send(socket, request, ended.signal).catch((error) => {
    // A server may answer and hang up without reading everything.
    if (error instanceof ConnectionFailure || ended.signal.aborted) return;
    uploadFailure = error;
    end();
  });

  const reader = new HttpReader(socket, 'RESPONSE', request.method === 'HEAD');
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const pieces = await reader.pieces().catch(fail);
    if (pieces.length > 0) return controller.enqueue(concatBytes(pieces));
    end();
    controller.close();
  };
  try {
    const { status, reason: statusText, headers: sent } = await reader.head();
    const headers = endToEnd(sent);
    const bodiless = request.method === 'HEAD' || WITHOUT_BODY.includes(status);
    if (bodiless) end();
    const strategy = new ByteLengthQueuingStrategy({ highWaterMark: READ_AHEAD_BYTES });
    const body = bodiless ? null : decoded(new ReadableStream<Uint8Array>({ pull, cancel: end }, strategy), headers);
    // A browser's Response would drop Set-Cookie.
    const own = { url: { value: request.url.href }, headers: { value: headers } };
    return Object.defineProperties(new Response(body, { status, statusText, headers }), own);
  } catch (error) {
    return fail(error);
  }
}

/** Makes an HTTP request of a server in the sandbox. */
export async function fetchFromPort(
  link: SandboxLink,
  port: number,
  path: string,
  init: RequestInit,
): Promise<Response> {
  is.check('the port', port, is.dimension);
  is.check('the path', path, pathRule);
  is.check('the options of fetch', init, is.object);
  is.check('the option redirect of fetch', init.redirect ?? 'follow', redirectRule);
  if (init.integrity) throw invalid('fetch does not check the option integrity');
  let request = await toOutgoing(new URL(`http://localhost:${port}${path}`), init).catch((error) => {
    throw invalid(messageOf(error));
  });
  for (let hops = 0; ; hops++) {
    const response = await exchange(link, request, init.signal ?? undefined);
    const isRedirect = init.redirect !== 'manual' && REDIRECTS.includes(response.status);
    const next = isRedirect && (init.redirect === 'error' ? request : redirected(request, response));
    if (!next) return Object.defineProperty(response, 'redirected', { value: hops > 0 });
    await response.body?.cancel().catch(() => {});
    if (init.redirect === 'error') throw new TypeError(`${request.url} redirects, and the option redirect is 'error'`);
    if (hops === MAX_REDIRECTS) throw new TypeError(`${path} redirects more than ${MAX_REDIRECTS} times`);
    request = next;
  }
}
