import { messageOf } from '../base/errors.ts';
import { MAX_REDIRECTS, type Outgoing, REDIRECTS, redirected } from '../host/network/redirects.ts';
import { type Answer, type Demand, isOnPort, type RelayedRequest } from './messages.ts';

/** The part of a Sandbox that a preview uses. */
export interface PortFetcher {
  fetch(port: number, path: string, init: RequestInit): Promise<Response>;
}

/** Carries a page's requests to one port of a sandbox, and nowhere else. */
export class Relay {
  readonly #underWay = new Set<AbortController>();

  constructor(
    readonly sandbox: PortFetcher,
    readonly port: number,
  ) {}

  /** Answers on `line`. Resolves, once the head is sent, to the URL that the request ended at; a failure gives none. */
  async answer(request: RelayedRequest, line: MessagePort): Promise<string | undefined> {
    const controller = new AbortController();
    const { signal } = controller;
    let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
    const send = (answer: Answer): void => line.postMessage(answer);
    const finish = (answer: Answer): void => {
      send(answer);
      controller.abort();
    };
    const fail = (error: unknown): void => finish({ kind: 'failure', message: messageOf(error) });
    const pull = async (): Promise<void> => {
      const bytes = (await reader?.read())?.value;
      // A view is posted with its whole buffer, which may hold other data.
      if (bytes) send({ kind: 'chunk', bytes: bytes.slice() });
      else finish({ kind: 'end' });
    };
    this.#underWay.add(controller);
    signal.addEventListener('abort', () => {
      this.#underWay.delete(controller);
      reader?.cancel().catch(() => {});
      line.close();
    });
    line.onmessage = ({ data }: MessageEvent<Demand>): void =>
      data === 'pull' ? void pull().catch(fail) : controller.abort();
    try {
      const { response, url, hops } = await this.#follow(request, signal);
      const { status, statusText, headers, body } = response;
      reader = body?.getReader();
      send({ kind: 'head', url: url.href, redirected: hops > 0, status, statusText, headers: [...headers] });
      return url.href;
    } catch (error) {
      fail(error);
      return undefined;
    }
  }

  abortAll(): void {
    for (const controller of this.#underWay) controller.abort();
  }

  /** `sandbox.fetch` would follow a redirect to any port. */
  async #follow(asked: RelayedRequest, signal: AbortSignal): Promise<{ response: Response; url: URL; hops: number }> {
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
      const { url, method, headers, body } = request;
      const init: RequestInit = { method, headers, body: body as BodyInit, signal, redirect: 'manual' };
      const response = await this.sandbox.fetch(this.port, url.pathname + url.search, init);
      if (!REDIRECTS.includes(response.status)) return { response, url, hops };
      await response.body?.cancel();
      request = redirected(request, response);
    }
    throw new Error(`${asked.url} redirects more than ${MAX_REDIRECTS} times`);
  }
}
