import { concatBytes, fromByteString } from '../../base/bytes.ts';
import { isObject } from '../../base/checks.ts';
import { messageOf } from '../../base/errors.ts';
import type { FetchTraits } from '../../platform/types.ts';
import type { HostSocket } from './host-socket.ts';
import { HttpReader, type MessageHead } from './http-reader.ts';
import { encodeHead, endToEnd, writeBody } from './http-writer.ts';
import { type Policy, Refusal, shown } from './policy.ts';
import { Upload, type UploadAccount } from './upload.ts';

const ERROR_HEADER = 'hermitsh-error';
const REASONS = { 400: 'Bad Request', 403: 'Forbidden', 502: 'Bad Gateway' } as const;
/** The host's fetch sets these itself. */
const MANAGED_HEADERS = ['host', 'expect', 'accept-encoding', 'proxy-authorization'];
/** fetch undoes these codings, but leaves the headers that describe the coded body. */
const DECODED = /^((x-gzip|gzip|deflate|br|zstd)(\s*,\s*|$))+$/i;

/** Serves /dev/network: each connection is one request, which the host's fetch makes if the policy allows it. */
export class Gateway {
  readonly #uploads: UploadAccount;

  constructor(
    readonly policy: Policy,
    uploadLimit: number,
    readonly traits: FetchTraits = { streamsUploads: true, ownHeaders: [], init: {} },
  ) {
    this.#uploads = { limit: uploadLimit, used: 0 };
  }

  async serve(socket: HostSocket): Promise<void> {
    const hungUp = new AbortController();
    void socket.closed().then(() => hungUp.abort());
    const reader = new HttpReader(socket, 'REQUEST');
    const upload = new Upload(reader, this.#uploads);
    try {
      const head = await reader.head();
      const url = this.policy.admit(head);
      if (head.headers.has('expect')) await socket.write(fromByteString('HTTP/1.1 100 Continue\r\n\r\n'));
      const response = await this.#fetch(url, head, upload, hungUp.signal);
      // After its head nothing else can be said. The client sees that the body was cut short.
      if (
        await relay(socket, head, response, hungUp.signal).then(
          () => false,
          () => true,
        )
      )
        return;
    } catch (error) {
      const refusal =
        error instanceof Refusal ? error : new Refusal(400, `the request is not valid HTTP: ${messageOf(error)}`);
      await socket.write(encodeRefusal(refusal), true);
    } finally {
      upload.end();
    }
    // A client that is still sending must get to read the answer, and not a broken pipe.
    await upload.reading;
    while ((await socket.read()).length > 0);
  }

  async #fetch(url: URL, head: MessageHead, upload: Upload, signal: AbortSignal): Promise<Response> {
    const { traits, policy } = this;
    const body = await upload.body(url, head, traits.streamsUploads);
    const lengthIfWhole = body instanceof ReadableStream ? [] : ['content-length'];
    const headers = endToEnd(head.headers, ...MANAGED_HEADERS, ...traits.ownHeaders, ...lengthIfWhole);
    const init = {
      ...traits.init,
      credentials: 'omit',
      method: head.method,
      headers: Object.fromEntries(headers),
      body,
      duplex: 'half',
      redirect: 'manual',
      signal,
    } as const;
    let response: Response;
    try {
      response = await (policy.fetch ?? fetch)(url.href, init);
      if (!(response?.status >= 0)) throw new TypeError('fetch gave no Response');
    } catch (error) {
      throw upload.refusal ?? new Refusal(502, `${shown(url)} could not be fetched: ${this.#explain(error)}`);
    }
    if (response.status !== 0 && !response.redirected) return response;
    void response.body?.cancel().catch(() => {});
    if (response.redirected)
      throw new Refusal(403, `${shown(url)} is refused: network.fetch followed a redirect that was not checked`);
    if (response.type !== 'opaqueredirect')
      throw new Refusal(502, `${shown(url)} could not be fetched: its response is hidden`);
    throw new Refusal(403, `${shown(url)} is refused: it redirects, and the browser hides where to from network.allow`);
  }

  /** What the owner's fetch throws may quote its credentials, so the script learns only the kind of error. */
  #explain(error: unknown): string {
    const cause = isObject(error) && isObject(error.cause) ? error.cause : error;
    const code = isObject(cause) ? cause.code : undefined;
    if (typeof code === 'string' && /^[A-Z_]{1,40}$/.test(code)) return code;
    return this.policy.fetch ? 'network.fetch failed' : messageOf(cause);
  }
}

/** curl looks for the error in the first header. */
function encodeRefusal({ status, message }: Refusal): Uint8Array {
  const line = message.replace(/[^ -~]/g, '?');
  const head = encodeHead(`HTTP/1.1 ${status} ${REASONS[status]}`, [
    [ERROR_HEADER, line],
    ['content-type', 'text/plain'],
    ['content-length', String(line.length + 1)],
  ]);
  return concatBytes([head, fromByteString(`${line}\n`)]);
}

async function relay(socket: HostSocket, request: MessageHead, response: Response, signal: AbortSignal): Promise<void> {
  const { status, statusText, type } = response;
  const body = request.method === 'HEAD' ? null : response.body;
  const headers = endToEnd(response.headers, ERROR_HEADER);
  const wasDecoded = DECODED.test(headers.get('content-encoding') ?? '');
  if (wasDecoded) headers.delete('content-encoding');
  // Across origins a browser shows the coded length, but hides the coding.
  if (wasDecoded || (body && type === 'cors')) headers.delete('content-length');
  const chunked = body !== null && !headers.has('content-length') && request.minorVersion > 0;
  if (chunked) headers.set('transfer-encoding', 'chunked');
  await socket.write(encodeHead(`HTTP/1.1 ${status} ${statusText}`, headers), !body);
  if (body) await writeBody(socket, body, chunked, signal);
}
