import { byteStringToText, textToByteString } from '../base/bytes.ts';
import { messageOf } from '../base/errors.ts';
import { MAX_REDIRECTS, type Outgoing, REDIRECTS, redirected } from '../host/network/redirects.ts';
import type { WebSocketConnection, WebSocketOptions } from '../host/network/websocket.ts';
import { type Cookie, type CookieJar, forScripts } from './cookies.ts';
import { isOnPort, LOST, type RelayedRequest, type SocketAnswer, type SocketDemand } from './messages.ts';
import { type Reply, sendReply } from './replies.ts';

/** The part of a Sandbox that a preview uses. */
export interface Servers {
  fetch(port: number, path: string, init: RequestInit): Promise<Response>;
  connect(port: number, options: WebSocketOptions): Promise<WebSocketConnection>;
}

const GOING_AWAY = 1001;

/** Carries a page's requests and WebSockets to one port of a sandbox, and nowhere else. */
export class Relay {
  readonly #underWay = new Set<AbortController>();

  constructor(
    readonly sandbox: Servers,
    readonly port: number,
    readonly jar: CookieJar,
  ) {}

  /** Answers on `line`. Resolves, once the head is sent, to the URL that the request ended at; a failure gives none. */
  async answer(request: RelayedRequest, line: MessagePort): Promise<string | undefined> {
    return (await sendReply(line, (signal) => this.#follow(request, signal), this.#begin()))?.url;
  }

  async openSocket(address: string, protocols: readonly string[], line: MessagePort): Promise<void> {
    const controller = this.#begin();
    const { signal } = controller;
    const send = (answer: SocketAnswer): void => line.postMessage(answer);
    // Before it is open, a page can only give up.
    line.onmessage = (): void => controller.abort();
    try {
      const url = new URL(address);
      if (!isOnPort(url, this.port)) throw new Error(`${address} is not on the previewed port, ${this.port}`);
      const headers = this.#asBrowser(url, new Headers({ origin: url.origin }), true);
      const websocket = url.pathname + url.search;
      const socket = await this.sandbox.connect(this.port, { websocket, protocols, headers, signal });
      signal.addEventListener('abort', () => socket.close(GOING_AWAY));
      send({ kind: 'open', protocol: socket.protocol, cookies: this.#keepCookies(url, socket.headers) });
      await carryMessages(socket, line, signal);
      send({ kind: 'close', ...(await socket.closed) });
    } catch (error) {
      send({ kind: 'close', code: LOST, reason: messageOf(error) });
    }
    controller.abort();
    line.close();
  }

  abortAll(): void {
    for (const controller of this.#underWay) controller.abort();
  }

  #begin(): AbortController {
    const controller = new AbortController();
    this.#underWay.add(controller);
    controller.signal.addEventListener('abort', () => this.#underWay.delete(controller));
    return controller;
  }

  #asBrowser(url: URL, given: Headers, withCookies: boolean): Headers {
    const headers = new Headers(given);
    const cookies = withCookies && this.jar.get(url.pathname, 'server');
    if (cookies) headers.set('cookie', textToByteString(cookies));
    return headers;
  }

  #keepCookies({ pathname }: URL, headers: Headers): Cookie[] {
    const kept = headers
      .getSetCookie()
      .flatMap((text) => this.jar.set(byteStringToText(text), pathname, 'server') ?? []);
    return kept.map(forScripts);
  }

  /** `sandbox.fetch` would follow a redirect to any port, and lose its cookies. */
  async #follow(asked: RelayedRequest, signal: AbortSignal): Promise<Reply> {
    const withCookies = asked.credentials !== 'omit';
    const cookies: Cookie[] = [];
    let request: Outgoing | undefined = {
      url: new URL(asked.url),
      method: asked.method,
      headers: new Headers(asked.headers),
      body: asked.body instanceof ArrayBuffer ? new Uint8Array(asked.body) : undefined,
    };
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      if (!request || !isOnPort(request.url, this.port))
        throw new Error(
          `${asked.url} ${hops > 0 ? 'redirects away from' : 'is not on'} the previewed port, ${this.port}`,
        );
      const { url, method } = request;
      const sent = this.#asBrowser(url, request.headers, withCookies);
      // Servers compare this with Host before they take a form.
      if (!['GET', 'HEAD'].includes(method)) sent.set('origin', `http://localhost:${this.port}`);
      const init: RequestInit = { method, headers: sent, body: request.body as BodyInit, signal, redirect: 'manual' };
      const response = await this.sandbox.fetch(this.port, url.pathname + url.search, init);
      if (withCookies) cookies.push(...this.#keepCookies(url, response.headers));
      const { status, statusText, body } = response;
      if (asked.redirect === 'manual' || !REDIRECTS.includes(status) || !response.headers.has('location')) {
        const headers = [...response.headers].filter(([name]) => name !== 'set-cookie');
        return { head: { url: url.href, redirected: hops > 0, status, statusText, headers, cookies }, body };
      }
      await body?.cancel();
      if (asked.redirect === 'error') throw new Error(`${asked.url} redirects`);
      request = redirected(request, response);
    }
    throw new Error(`${asked.url} redirects more than ${MAX_REDIRECTS} times`);
  }
}

/** Resolves when the page has had all of the server's messages. */
function carryMessages(socket: WebSocketConnection, line: MessagePort, signal: AbortSignal): Promise<void> {
  const [reader, writer] = [socket.readable.getReader(), socket.writable.getWriter()];
  const send = (answer: SocketAnswer): void => line.postMessage(answer);
  return new Promise((resolve) => {
    const pull = async (): Promise<void> => {
      const { done, value } = await reader.read();
      if (done) resolve();
      else send({ kind: 'message', data: value });
    };
    const act = async (demand: SocketDemand): Promise<void> => {
      if (demand.kind === 'close') socket.close(demand.code, demand.reason);
      else if (demand.kind === 'send') {
        await writer.write(typeof demand.data === 'string' ? demand.data : await demand.data.arrayBuffer());
        send({ kind: 'sent' });
      }
    };
    let last = Promise.resolve();
    line.onmessage = ({ data }: MessageEvent<SocketDemand>): void => {
      if (data?.kind === 'pull') void pull();
      else last = last.then(() => act(data)).catch(() => socket.close());
    };
    signal.addEventListener('abort', () => resolve());
    void pull();
  });
}
