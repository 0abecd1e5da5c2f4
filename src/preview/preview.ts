import frameSource from 'hermitsh:preview-frame';
import * as is from '../base/checks.ts';
import { invalid } from '../base/errors.ts';
import { type FrameMessage, GREETING, getRequest, isOnPort, type RelayedRequest } from './messages.ts';
import { type PortFetcher, Relay } from './relay.ts';

export interface PreviewOptions {
  /** The first page. By default `/`. */
  path?: string;
  /** Hears the path of each page that is shown. The server chose it, so treat it as text. */
  onNavigate?(path: string): void;
}

/** Without allow-same-origin, the page has an origin of its own and can touch nothing of ours. */
const PERMISSIONS = 'allow-scripts allow-forms';
const POLICY = [
  "default-src blob: data: 'unsafe-inline' 'unsafe-eval'",
  "frame-src 'none'",
  "object-src 'none'",
  "form-action 'none'",
].join('; ');

/** A frame's own policy cannot stop it from going to another site, but its parent's can. Hence two frames. */
function frameMarkup(): string {
  const script = `<script>${frameSource}</script>`.replaceAll('&', '&amp;').replaceAll('"', '&quot;');
  return `<!doctype html><meta http-equiv="Content-Security-Policy" content="${POLICY}">
<iframe title="Previewed page" sandbox="${PERMISSIONS}" srcdoc="${script}"
style="position:fixed;inset:0;width:100%;height:100%;border:0"></iframe>`;
}

const shown = new WeakMap<HTMLIFrameElement, Preview>();

/** Shows the pages of a server in a sandbox in an iframe. */
export class Preview {
  readonly #iframe: HTMLIFrameElement;
  readonly #window: Window;
  readonly #relay: Relay;
  readonly #options: PreviewOptions;
  /** What the next page that greets us is to show. */
  #page: RelayedRequest;
  #line: MessagePort | undefined;

  constructor(sandbox: PortFetcher, port: number, iframe: HTMLIFrameElement, options: PreviewOptions) {
    is.check('the port', port, is.dimension);
    is.check('the second argument of showPreview', iframe, ['an iframe element', () => iframe?.localName === 'iframe']);
    is.checkOptions('showPreview', options, { path: is.name, onNavigate: is.callback });
    this.#iframe = iframe;
    this.#window = iframe.ownerDocument.defaultView as Window;
    this.#relay = new Relay(sandbox, port);
    this.#options = options;
    this.#page = this.#requestFor(options.path ?? '/', `http://localhost:${port}/`);
    shown.get(iframe)?.close();
    shown.set(iframe, this);
    this.#window.addEventListener('message', this.#greeted);
    this.#show(this.#page);
  }

  /** Goes to another page of the same server. A relative path starts at the page that is shown. */
  navigate(path: string): void {
    is.check('the path', path, is.name);
    this.#show(this.#requestFor(path, this.#page.url));
  }

  reload(): void {
    this.#show(getRequest(this.#page.url));
  }

  /** Ends its requests and empties the frame. */
  close(): void {
    if (shown.get(this.#iframe) !== this) return;
    shown.delete(this.#iframe);
    this.#window.removeEventListener('message', this.#greeted);
    this.#hangUp();
    this.#load('');
  }

  #requestFor(path: string, base: string): RelayedRequest {
    if (this.#isOurs(path, base)) return getRequest(new URL(path, base).href);
    throw invalid(`${JSON.stringify(path)} is not a path on the previewed port, ${this.#relay.port}`);
  }

  #isOurs(reference: string, base?: string): boolean {
    return URL.canParse(reference, base) && isOnPort(new URL(reference, base), this.#relay.port);
  }

  #show(page: RelayedRequest): void {
    if (shown.get(this.#iframe) !== this) throw invalid('the preview has been closed');
    this.#hangUp();
    this.#page = page;
    this.#iframe.setAttribute('sandbox', PERMISSIONS);
    this.#load(frameMarkup());
  }

  /** Unlike a navigation, putting the frame back in adds nothing to the embedding page's history. */
  #load(markup: string): void {
    const iframe = this.#iframe;
    const { parentNode, nextSibling } = iframe;
    const focused = iframe.ownerDocument.activeElement === iframe;
    iframe.remove();
    iframe.srcdoc = markup;
    parentNode?.insertBefore(iframe, nextSibling);
    if (focused) iframe.focus({ preventScroll: true });
  }

  #hangUp(): void {
    this.#line?.close();
    this.#relay.abortAll();
  }

  readonly #greeted = ({ data, source, ports: [line] }: MessageEvent): void => {
    const outer = this.#iframe.contentWindow;
    if (data !== GREETING || !line || !outer || (source as Window | null)?.parent !== outer) return;
    this.#hangUp();
    this.#line = line;
    line.onmessage = ({ data: message, ports: [reply] }: MessageEvent<FrameMessage | null>): void => {
      if (message?.kind === 'navigate' && this.#isOurs(message.request?.url)) this.#show(message.request);
      else if (message?.kind === 'fetch' && reply) void this.#relay.answer(message.request, reply);
      else if (message?.kind === 'page' && reply) void this.#sendPage(reply);
    };
  };

  async #sendPage(reply: MessagePort): Promise<void> {
    const request = this.#page;
    const asked = new URL(request.url);
    // A reload must not post a form again.
    const reloaded = getRequest(asked.href);
    this.#page = reloaded;
    const url = new URL((await this.#relay.answer(request, reply)) ?? asked);
    if (this.#page !== reloaded || shown.get(this.#iframe) !== this) return;
    this.#page = getRequest(url.href);
    this.#options.onNavigate?.(url.pathname + url.search + url.hash);
  }
}
