import { forScripts } from './cookies.ts';
import { Items } from './items.ts';
import { type Framing, NO_FRAMING, originFraming, relayedFraming } from './markup.ts';
import {
  type FrameMessage,
  GREETING,
  getRequest,
  pathOf,
  type RelayedRequest,
  type StorageName,
  urlOnPort,
  type Welcome,
} from './messages.ts';
import { BRIDGE_PATH } from './origin/names.ts';
import type { PreviewOptions } from './preview.ts';
import { Profile } from './profile.ts';
import { Relay, type Servers } from './relay.ts';

/** A frame greets before it has loaded, but the two events can cross. */
const GREETING_GRACE_MS = 3000;

const textOrNull = (value: unknown): string | null => (typeof value === 'string' ? value : null);

/** The embedding page's side of a preview: fills the iframe, and answers it. */
export class View {
  readonly #iframe: HTMLIFrameElement;
  readonly #relay: Relay;
  readonly #options: PreviewOptions;
  readonly #profile: Profile;
  readonly #storage: Readonly<Record<StorageName, Items>>;
  #origin: string | undefined;
  #refusal: string | undefined;
  readonly #closed = new AbortController();
  /** What the next frame that greets us is to show. */
  #page!: RelayedRequest;
  #line: MessagePort | undefined;
  #deadline: ReturnType<typeof setTimeout> | undefined;

  constructor(sandbox: Servers, port: number, iframe: HTMLIFrameElement, options: PreviewOptions, url: string) {
    this.#iframe = iframe;
    this.#options = options;
    this.#profile = Profile.of(sandbox);
    this.#relay = new Relay(sandbox, port, this.#profile.cookies);
    this.#storage = { localStorage: this.#profile.localStorage(port), sessionStorage: new Items() };
    this.#origin = options.origin && new URL(options.origin.replace('*', this.#profile.label)).origin;
    const { signal } = this.#closed;
    iframe.ownerDocument.defaultView?.addEventListener('message', (event) => this.#greeted(event), { signal });
    if (this.#origin) iframe.addEventListener('load', () => this.#expectGreeting(), { signal });
    this.goTo(url);
  }

  get url(): string {
    return this.#page.url;
  }

  goTo(url: string): void {
    this.#show(getRequest(url));
  }

  close(): void {
    this.#closed.abort();
    this.#load(NO_FRAMING);
  }

  #show(page: RelayedRequest): void {
    this.#page = page;
    this.#load(this.#origin ? originFraming(this.#origin) : relayedFraming());
  }

  /** Unlike a navigation, putting the frame back in adds nothing to the embedding page's history. */
  #load({ permissions, markup }: Framing): void {
    const iframe = this.#iframe;
    const { parentNode, nextSibling } = iframe;
    const focused = iframe.ownerDocument.activeElement === iframe;
    this.#hangUp();
    iframe.remove();
    iframe.setAttribute('sandbox', permissions);
    iframe.srcdoc = markup;
    parentNode?.insertBefore(iframe, nextSibling);
    if (focused) iframe.focus({ preventScroll: true });
  }

  #hangUp(): void {
    clearTimeout(this.#deadline);
    this.#line?.close();
    this.#line = undefined;
    this.#relay.abortAll();
  }

  #expectGreeting(): void {
    if (!this.#origin || this.#line || !this.#iframe.contentWindow?.length) return;
    const reason = `${BRIDGE_PATH}, from hermitsh's dist/preview, did not load in a frame`;
    clearTimeout(this.#deadline);
    this.#deadline = setTimeout(() => this.#doWithoutOrigin(reason), GREETING_GRACE_MS);
  }

  /** A visitor may be offline, or in a private window. Most pages still work then, and the frame says what is missing. */
  #doWithoutOrigin(reason: string): void {
    this.#refusal = `a real address on ${this.#origin}: ${reason}`;
    this.#origin = undefined;
    this.goTo(this.url);
  }

  #greeted({ data, source, origin, ports: [line] }: MessageEvent): void {
    const outer = this.#iframe.contentWindow;
    if (data !== GREETING || !line || !outer || (source as Window | null)?.parent !== outer) return;
    if (origin !== (this.#origin ?? 'null')) return;
    this.#hangUp();
    this.#line = line;
    line.onmessage = ({ data: message, ports: [reply] }: MessageEvent): void => this.#hear(message, reply);
    const { keys = [] } = this.#options;
    const { localStorage, sessionStorage } = this.#storage;
    line.postMessage({
      url: this.url,
      keys,
      cookies: this.#profile.cookies.all.map(forScripts),
      storage: { localStorage: localStorage.values, sessionStorage: sessionStorage.values },
      refusal: this.#refusal,
    } satisfies Welcome);
  }

  #hear(message: FrameMessage | null, reply: MessagePort | undefined): void {
    const relay = this.#relay;
    switch (message?.kind) {
      case 'page':
        if (reply) void this.#sendPage(reply);
        break;
      case 'fetch':
        if (reply) void relay.answer(message.request, reply);
        break;
      case 'socket':
        if (reply) void relay.openSocket(message.url, message.protocols, reply);
        break;
      case 'navigate':
        if (urlOnPort(relay.port, message.request?.url)) this.#show(message.request);
        break;
      case 'refused':
        if (this.#origin) this.#doWithoutOrigin(String(message.reason));
        break;
      case 'moved':
        if (urlOnPort(relay.port, message.url)) this.#moved(message.url);
        break;
      case 'cookie':
        this.#profile.cookies.set(String(message.text), String(message.path), 'script');
        break;
      case 'storage': {
        const items = this.#storage[message.name === 'localStorage' ? message.name : 'sessionStorage'];
        items.apply([textOrNull(message.change?.[0]), textOrNull(message.change?.[1])]);
        break;
      }
      case 'key':
        if (this.#options.keys?.includes(message.event?.key as string))
          this.#iframe.dispatchEvent(
            new KeyboardEvent('keydown', { ...message.event, bubbles: true, cancelable: true }),
          );
    }
  }

  async #sendPage(reply: MessagePort): Promise<void> {
    const request = this.#page;
    // A reload must not post a form again.
    const reloaded = getRequest(request.url);
    this.#page = reloaded;
    const url = await this.#relay.answer(request, reply);
    if (this.#page === reloaded && !this.#closed.signal.aborted) this.#moved(url ?? request.url);
  }

  #moved(address: string): void {
    const url = new URL(address);
    this.#page = getRequest(url.href);
    this.#options.onNavigate?.(pathOf(url));
  }
}
