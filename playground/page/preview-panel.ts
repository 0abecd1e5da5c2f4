import type { Sandbox } from 'hermitsh';
import { byId, complain, make } from './dom.ts';
import { showPane, showTool } from './panes.ts';

/** Set by the build: the origin for previews, or a port of this machine that serves them, or null. */
declare const PREVIEW_ORIGIN: string | number | null;

/** An example that has not opened its port by now has failed. */
const START_MS = 30_000;

function previewOrigin(): string | undefined {
  if (typeof PREVIEW_ORIGIN !== 'number') return PREVIEW_ORIGIN ?? undefined;
  const { hostname } = location;
  // Below the page's own host name, a preview is no third party. Only a name that ends in .localhost has that to give.
  if (hostname.endsWith('.localhost')) return `http://*.${hostname}:${PREVIEW_ORIGIN}`;
  // A copy of the site on another machine has no such port.
  return ['localhost', '127.0.0.1'].includes(hostname) ? `http://*.localhost:${PREVIEW_ORIGIN}` : undefined;
}

/** Shows the address that the user asks for. A port that opens is only offered, since it may not be a web server's. */
export class PreviewPanel {
  readonly #sandbox: Sandbox;
  readonly #port = byId<HTMLInputElement>('port');
  readonly #path = byId<HTMLInputElement>('path');
  readonly #offer = byId('preview-offer');
  /** Even an empty frame would slow the page's start, so it joins the page on first use. */
  readonly #frame = make('iframe', { id: 'frame', title: 'Preview' });
  /** The port of the example that is starting. */
  #awaited: { port: number; until: number } | undefined;

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
    byId('address').onsubmit = (event): void => {
      event.preventDefault();
      this.#show(this.#port.valueAsNumber, this.#path.value);
    };
    sandbox.onPortOpen((port: number) => this.#opened(port));
  }

  /** Shows the server on a port. If there is none, `start` starts it, or gives false. */
  async showServer(port: number, start: () => Promise<boolean>): Promise<void> {
    if (this.#awaits(port)) return;
    this.#awaited = { port, until: Date.now() + START_MS };
    const probe = await this.#sandbox.connect(port).catch(() => undefined);
    probe?.close();
    if (probe) this.#opened(port);
    else if (!(await start())) this.#awaited = undefined;
  }

  #awaits(port: number): boolean {
    return this.#awaited?.port === port && Date.now() < this.#awaited.until;
  }

  #opened(port: number): void {
    if (this.#awaits(port)) {
      this.#awaited = undefined;
      showTool('preview');
      showPane('tools');
      this.#show(port, '/');
    } else {
      const button = make('button', { onclick: (): void => this.#show(port, '/') }, 'Show it');
      this.#offer.replaceChildren(`A program listens on port ${port}.`, button);
      this.#offer.hidden = false;
      byId('preview-tab').textContent = `Preview :${port}`;
    }
  }

  #show(port: number, path: string): void {
    const frame = this.#frame;
    const onNavigate = (shown: string): void => {
      this.#path.value = shown;
    };
    try {
      this.#sandbox.showPreview(port, frame, { path, origin: previewOrigin(), keys: ['F6'], onNavigate });
    } catch (error) {
      complain(error);
      return;
    }
    this.#port.valueAsNumber = port;
    if (!frame.isConnected) byId('preview').append(frame);
    this.#offer.hidden = byId('preview-hint').hidden = true;
    byId('preview-tab').textContent = 'Preview';
  }
}
