/** The part of previews that every page loads: the checks, and a handle. The rest comes on first use. */
import { loadView } from 'hermitsh:preview';
import * as is from '../base/checks.ts';
import { invalid, messageOf } from '../base/errors.ts';
import { urlOnPort } from './messages.ts';
import { originRule } from './origin/wildcard.ts';
import type { Servers } from './relay.ts';
import type { View } from './view.ts';

export interface PreviewOptions {
  /** The first page. By default `/`. */
  path?: string;
  /** Such as `https://*.preview.example.com`, which serves the package's dist/preview. Each sandbox fills in the `*`. */
  origin?: string;
  /** Keys, such as `F6`, that the page does not get. Each is a `keydown` on the iframe instead. */
  keys?: readonly string[];
  /** Hears the path of each page that is shown. The server chose it, so treat it as text. */
  onNavigate?(path: string): void;
}

const rules: is.Rules<PreviewOptions> = {
  path: is.name,
  origin: originRule,
  keys: is.texts,
  onNavigate: is.callback,
};

const shown = new WeakMap<HTMLIFrameElement, Preview>();

/** Shows the pages of a server in a sandbox in an iframe. */
export class Preview {
  readonly #iframe: HTMLIFrameElement;
  readonly #port: number;
  /** The page to show, until there is a view. */
  #url: string;
  #view: View | undefined;

  constructor(sandbox: Servers, port: number, iframe: HTMLIFrameElement, options: PreviewOptions) {
    is.check('the port', port, is.dimension);
    is.check('the second argument of showPreview', iframe, ['an iframe element', () => iframe?.localName === 'iframe']);
    is.checkOptions('showPreview', options, rules);
    this.#iframe = iframe;
    this.#port = port;
    this.#url = this.#resolve(options.path ?? '/', `http://localhost:${port}/`);
    shown.get(iframe)?.close();
    shown.set(iframe, this);
    loadView()
      .then(({ View }) => {
        if (shown.get(iframe) === this) this.#view = new View(sandbox, port, iframe, options, this.#url);
      })
      .catch((error) => {
        const text = `The preview could not be loaded: ${messageOf(error)}`;
        if (shown.get(iframe) === this) iframe.srcdoc = `<plaintext style="white-space:pre-wrap">${text}`;
      });
  }

  /** Goes to another page of the same server. A relative path starts at the page that is shown. */
  navigate(path: string): void {
    is.check('the path', path, is.name);
    this.#show(this.#resolve(path, this.#view?.url ?? this.#url));
  }

  reload(): void {
    this.#show(this.#view?.url ?? this.#url);
  }

  /** Ends its requests and empties the frame. */
  close(): void {
    if (shown.get(this.#iframe) !== this) return;
    shown.delete(this.#iframe);
    this.#view?.close();
  }

  #resolve(path: string, base: string): string {
    const url = urlOnPort(this.#port, path, base);
    if (!url) throw invalid(`${JSON.stringify(path)} is not a path on the previewed port, ${this.#port}`);
    return url;
  }

  #show(url: string): void {
    if (shown.get(this.#iframe) !== this) throw invalid('the preview has been closed');
    this.#url = url;
    this.#view?.goTo(url);
  }
}
