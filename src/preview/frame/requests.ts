import { lacks } from '../page/notices.ts';
import { relay, resolve } from './host.ts';

const isInline = (url: string): boolean => /^(blob|data):/.test(url);

/** Gets the response through the relay, then has the browser read it from a blob, for its events and response types. */
class RelayedXhr extends XMLHttpRequest {
  #request: { url: string; method: string; headers: Headers } | undefined;
  #response: Response | undefined;
  #controller: AbortController | undefined;

  override open(method: string, url: string | URL, async: boolean = true): void {
    if (!async) {
      lacks('a synchronous XMLHttpRequest');
      throw new DOMException('a preview cannot make synchronous requests', 'NotSupportedError');
    }
    this.#controller?.abort();
    this.#request = { url: resolve(String(url)), method, headers: new Headers() };
    this.#response = undefined;
    super.open('GET', 'data:,');
  }

  override setRequestHeader(name: string, value: string): void {
    this.#request?.headers.append(name, value);
  }

  override send(body?: Document | XMLHttpRequestBodyInit | null): void {
    if (!this.#request) throw new DOMException('the request has not been opened', 'InvalidStateError');
    const { url, method, headers } = this.#request;
    const controller = new AbortController();
    this.#controller = controller;
    const signal = AbortSignal.any([controller.signal, ...(this.timeout ? [AbortSignal.timeout(this.timeout)] : [])]);
    const content = body instanceof Document ? new XMLSerializer().serializeToString(body) : body;
    const load = async (): Promise<void> => {
      const response = await fetch(url, {
        method,
        headers,
        signal,
        body: /^(GET|HEAD)$/i.test(method) ? null : content,
      });
      const type = response.headers.get('content-type') ?? '';
      const blob = URL.createObjectURL(new Blob([await response.blob()], { type }));
      this.#controller = undefined;
      this.#response = response;
      this.addEventListener('loadend', () => URL.revokeObjectURL(blob), { once: true });
      super.open('GET', blob);
      super.send();
    };
    load().catch(() => controller.signal.aborted || this.#fail(signal.aborted ? 'timeout' : 'error'));
  }

  override abort(): void {
    if (this.#controller) this.#fail('abort');
    else super.abort();
  }

  override get readyState(): number {
    return this.#controller?.signal.aborted && !this.#request ? XMLHttpRequest.DONE : super.readyState;
  }

  override get status(): number {
    return this.#response?.status ?? 0;
  }

  override get statusText(): string {
    return this.#response?.statusText ?? '';
  }

  override get responseURL(): string {
    return this.#response?.url ?? '';
  }

  override getResponseHeader(name: string): string | null {
    return this.#response?.headers.get(name) ?? null;
  }

  override getAllResponseHeaders(): string {
    return [...(this.#response?.headers ?? [])].map(([name, value]) => `${name}: ${value}\r\n`).join('');
  }

  #fail(kind: 'abort' | 'error' | 'timeout'): void {
    if (!this.#request) return;
    this.#controller?.abort();
    this.#request = undefined;
    for (const type of ['readystatechange', kind, 'loadend']) this.dispatchEvent(new ProgressEvent(type));
  }
}

export function relayRequests(): void {
  const browserFetch = fetch;
  globalThis.fetch = async (input: RequestInfo | URL, init?: RequestInit): Promise<Response> => {
    const request = new Request(typeof input === 'string' ? resolve(input) : input, init);
    return isInline(request.url) ? browserFetch(request) : relay(request);
  };
  navigator.sendBeacon = (url: string | URL, body?: BodyInit | null): boolean => {
    fetch(url, { method: 'POST', body }).catch(() => {});
    return true;
  };
  globalThis.XMLHttpRequest = RelayedXhr;
}
