import { type ByteString, fromByteString } from '../../base/bytes.ts';
import { isObject } from '../../base/checks.ts';
import { messageOf } from '../../base/errors.ts';
import type { Dialed } from '../../kernel/sockets/routes.ts';
import type { FetchTraits, SendExtras, SentResponse } from '../../platform/types.ts';
import { acceptDialed, type DialedConnection } from './dialed.ts';
import type { HostSocket, Wire } from './host-socket.ts';
import { HttpReader, type MessageHead } from './http-reader.ts';
import { endToEnd } from './http-writer.ts';
import { type FetchContext, type NetworkRequestInit, type Policy, Refusal, shown } from './policy.ts';
import { answerFrom, encodeRefusal, relay } from './relay.ts';
import { isOwnAuthority } from './tls/authority.ts';
import { Upload, type UploadAccount } from './upload.ts';

/** In base64, the only authorities that the program trusts. */
const CA_HEADER = 'hermitsh-ca';
/** These are for the gateway, and go no further. */
const OWN_HEADERS = ['host', 'expect', 'proxy-authorization', CA_HEADER];
const CONDITIONS = ['if-none-match', 'if-modified-since', 'if-match', 'if-unmodified-since', 'if-range'];

/** What clients call themselves unless they are told otherwise. Nobody has asked for these. */
const USUAL_AGENT = /^$|^(curl|wget|git|python|pip|npm|node|undici|axios|got|http-tiny|libwww-perl)\b/i;

const isBodiless = (method: string): boolean => method === 'GET' || method === 'HEAD';

interface Client {
  readonly wire: Wire;
  readonly reader: HttpReader;
  /** Absent on /dev/network, where a connection carries one request. */
  readonly connection: DialedConnection | undefined;
  readonly hungUp: AbortSignal;
}

/** What has become of a connection after a response. */
type Outcome = 'kept' | 'ended' | 'cut';

/** Serves /dev/network and the allowed addresses. The host's fetch makes each request that the policy allows. */
export class Gateway {
  readonly #uploads: UploadAccount;

  constructor(
    readonly policy: Policy,
    uploadLimit: number,
    readonly traits: FetchTraits,
    readonly context: FetchContext,
  ) {
    this.#uploads = { limit: uploadLimit, used: 0 };
  }

  async serve(socket: HostSocket, seed: ByteString, dialed: Dialed | undefined): Promise<void> {
    const hungUp = new AbortController();
    void socket.closed().then(() => hungUp.abort());
    const connection = dialed && (await acceptDialed(socket, seed, dialed));
    if (connection || !dialed) {
      const wire = connection?.wire ?? socket;
      const client = { wire, reader: new HttpReader(wire, 'REQUEST'), connection, hungUp: hungUp.signal };
      let outcome: Outcome;
      do outcome = await this.#answer(client);
      while (outcome === 'kept' && (await client.reader.next()));
      if (outcome !== 'ended') return;
    }
    // A client that is still sending must get to read the answer, and not a broken pipe.
    while ((await socket.read()).length > 0);
  }

  async #answer({ wire, reader, connection, hungUp }: Client): Promise<Outcome> {
    const upload = new Upload(reader, this.#uploads);
    // Each request has a signal of its own, or a long connection would gather their listeners.
    const request = new AbortController();
    const abort = (): void => request.abort();
    hungUp.addEventListener('abort', abort);
    if (hungUp.aborted) abort();
    try {
      const written = await reader.head();
      const head = connection?.absolute(written) ?? written;
      const url = this.policy.admit(head);
      if (isOwnAuthority(atob(head.headers.get(CA_HEADER) ?? ''))) head.headers.delete(CA_HEADER);
      this.#checkPossible(url, head);
      if (head.headers.has('expect')) await wire.write(fromByteString('HTTP/1.1 100 Continue\r\n\r\n'));
      const response = await this.#fetch(url, head, upload, request.signal);
      const answer = await answerFrom(url, head, response, this.traits.negotiates ?? false).catch((error) => {
        throw error instanceof Refusal ? error : this.#failure(url, error);
      });
      const mayKeep = connection !== undefined && head.keepAlive && reader.complete;
      const kept = await relay(wire, head, answer, request.signal, mayKeep).catch(() => undefined);
      // After its head nothing else can be said. The client sees that the body was cut short.
      if (kept !== false) return kept ? 'kept' : 'cut';
    } catch (error) {
      const refusal =
        error instanceof Refusal ? error : new Refusal(400, `the request is not valid HTTP: ${messageOf(error)}`);
      await wire.write(encodeRefusal(refusal, connection !== undefined), true);
    } finally {
      upload.end();
      hungUp.removeEventListener('abort', abort);
    }
    await upload.reading;
    return 'ended';
  }

  /** What the program asks for is done or refused, and never left out. */
  #checkPossible(url: URL, head: MessageHead): void {
    const { method, headers } = head;
    const { traits, policy } = this;
    const refuse = (what: string): never => {
      const who = policy.fetch ? 'network.fetch' : "this platform's fetch";
      throw new Refusal(400, `${shown(url)}: ${who} cannot ${what}`, 'ENOTSUP');
    };
    const forbidden = traits.forbiddenHeaders?.find((name) => headers.has(name));
    if (forbidden && !policy.fetch) refuse(`send the header ${forbidden}`);
    if (traits.ownHeaders?.includes('user-agent') && !USUAL_AGENT.test(headers.get('user-agent') ?? ''))
      refuse("send a User-Agent other than the browser's");
    if (traits.takesExtras && !policy.fetch) return;
    if (policy.targetAsIs(url, head)) refuse('send a path with . or .. as it is');
    if (headers.has(CA_HEADER)) refuse('check the server against given certificates');
    if (isBodiless(method) && (headers.has('transfer-encoding') || Number(headers.get('content-length')) > 0))
      refuse(`send a body with ${method}`);
  }

  async #request(
    url: URL,
    head: MessageHead,
    upload: Upload,
    signal: AbortSignal,
  ): Promise<[NetworkRequestInit, SendExtras]> {
    const { traits, policy } = this;
    const { method } = head;
    const body = await upload.body(url, head, isBodiless(method) ? { streamsUploads: false } : traits);
    const lengthIfWhole = body instanceof ReadableStream ? [] : ['content-length'];
    const headers = endToEnd(head.headers, ...OWN_HEADERS, ...(traits.ownHeaders ?? []), ...lengthIfWhole);
    // The owner's function may read the body, and a plain fetch would unpack it and so change its length.
    if (traits.negotiates) headers.delete('accept-encoding');
    else if (policy.fetch) headers.set('accept-encoding', 'identity');
    // Otherwise fetch adds Cache-Control: no-cache, to which servers answer in full.
    const revalidates = traits.revalidation && CONDITIONS.some((name) => headers.has(name));
    const init = {
      ...traits.init,
      ...(revalidates && { cache: traits.revalidation }),
      credentials: 'omit',
      method,
      headers: Object.fromEntries(headers),
      body: isBodiless(method) ? undefined : body,
      duplex: 'half',
      redirect: 'manual',
      signal,
    } as const;
    const encoded = head.headers.get(CA_HEADER);
    const ca = encoded === null ? undefined : atob(encoded);
    // Node would fall back on its own authorities.
    if (ca?.includes('CERTIFICATE-----') === false)
      throw new Refusal(400, `${shown(url)}: no certificate was given to check the server against`, 'EINVAL');
    const bodyOfGet = isBodiless(method) ? (body as Uint8Array | undefined) : undefined;
    return [init, { ca, bodyOfGet, target: policy.targetAsIs(url, head), isPublic: policy.mustBePublic(url) }];
  }

  async #fetch(url: URL, head: MessageHead, upload: Upload, signal: AbortSignal): Promise<SentResponse> {
    const { send } = this.traits;
    const { fetch } = this.policy;
    const [init, extras] = await this.#request(url, head, upload, signal);
    let response: SentResponse;
    try {
      response = await (fetch
        ? fetch(
            url.href,
            init,
            (to, given) =>
              send(to, { ...given, redirect: 'manual' }, { isPublic: extras.isPublic && String(to) === url.href }),
            this.context,
          )
        : send(url.href, init, extras));
      if (!(response?.status >= 0)) throw new TypeError('fetch gave no Response');
    } catch (error) {
      throw upload.refusal ?? this.#failure(url, error);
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
  #failure(url: URL, error: unknown): Refusal {
    const cause = isObject(error) && isObject(error.cause) ? error.cause : error;
    const given = isObject(cause) ? cause.code : undefined;
    const code = typeof given === 'string' && /^[A-Z][A-Z\d_]{0,46}$/.test(given) ? given : undefined;
    if (code === 'EPRIVATE')
      return new Refusal(
        403,
        `${shown(url)} is refused: its address is private, which needs network.allowPrivate (--allow-private)`,
      );
    const reason = this.policy.fetch
      ? (code ?? 'network.fetch failed')
      : code && code !== 'ENOTSUP'
        ? code
        : messageOf(cause);
    return new Refusal(502, `${shown(url)} could not be fetched: ${reason}`, code);
  }
}
