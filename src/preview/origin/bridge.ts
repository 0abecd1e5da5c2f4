/** Runs on the preview's origin, around the page. It joins the service worker to the embedding page. */
import { messageOf } from '../../base/errors.ts';
import { pathOf } from '../messages.ts';
import { Link } from '../page/link.ts';
import { passKeysOn } from '../page/supply.ts';
import { sendReply } from '../replies.ts';
import { FILLING, statusMarkup } from '../status.ts';
import { toServer } from './addresses.ts';
import { BRIDGE_GLOBAL, TICKET_PATH, WORKER_PATH, type WorkerMessage } from './names.ts';
import { serve } from './serve.ts';

/** Browsers stop a service worker that has had no event for 30 seconds, and with it the responses that it streams. */
const KEEP_ALIVE_MS = 10_000;

export class Bridge {
  readonly #frame = Object.assign(document.createElement('iframe'), { title: 'Previewed page' });
  /** Its pages' and workers' clients, and its tickets. */
  readonly #ids = new Set<string>();
  readonly #states = new Map<string, unknown>();
  /** The last document to be shown. */
  #shown: Document | undefined;

  constructor(readonly link: Link) {
    navigator.serviceWorker.onmessage = ({ data, ports: [line] }: MessageEvent<WorkerMessage>): void => {
      if (data.kind === 'owns') line.postMessage(this.#ids.has(data.id));
      else {
        if (data.id) this.#ids.add(data.id);
        void sendReply(line, (signal) => serve(link, data.request, data.destination, signal));
      }
    };
    const frame = this.#frame;
    frame.style.cssText = `${FILLING};background:#fff;visibility:hidden`;
    frame.src = location.origin + pathOf(new URL(link.welcome.url));
    frame.onload = (): void => this.#loaded();
    addEventListener('securitypolicyviolation', ({ blockedURI }) =>
      explain(`The page went to ${blockedURI || 'another site'}. A preview shows only its own server.`),
    );
    document.body.append(frame);
  }

  /** For a frame that is about to repeat a navigation, and so to lose its `history.state`. */
  admit(ticket: string, state: unknown): void {
    this.#ids.add(ticket);
    this.#states.set(ticket, structuredClone(state));
  }

  /** The `history.state` that a page should have had, if it came with a ticket. */
  takeState(referrer: string): unknown {
    const ticket = referrer.split(TICKET_PATH)[1];
    const state = this.#states.get(ticket);
    this.#states.delete(ticket);
    return state;
  }

  /** A window has a new address. Nested frames do not count. */
  moved(page: Window): void {
    if (page !== this.#frame.contentWindow) return;
    this.#shown = page.document;
    this.#frame.style.visibility = '';
    this.link.tell({ kind: 'moved', url: toServer(page.location.href, this.link.port) });
  }

  /** What is not HTML has no script of ours to speak for it. */
  #loaded(): void {
    const page = this.#frame.contentDocument;
    if (!page?.defaultView || page === this.#shown || page.URL.includes(TICKET_PATH)) return;
    passKeysOn(this.link, page.defaultView);
    this.moved(page.defaultView);
  }
}

function explain(text: string): void {
  document.body.innerHTML = statusMarkup(text);
}

async function start(link: Link): Promise<void> {
  passKeysOn(link, window);
  if (!navigator.serviceWorker) throw new Error('this browser allows no service worker here');
  const registration = await navigator.serviceWorker.register(WORKER_PATH);
  await navigator.serviceWorker.ready;
  setInterval(() => registration.active?.postMessage(null), KEEP_ALIVE_MS);
  Reflect.set(window, BRIDGE_GLOBAL, new Bridge(link));
}

/** Chromium's own words for a refusal repeat two URLs, and leave out the usual cause. */
const reasonFor = (error: Error): string =>
  /^(NotSupported|Security)Error$/.test(error.name) && !/MIME/.test(error.message)
    ? 'the browser refused a service worker, as it does where third-party cookies are blocked, such as in a private window'
    : messageOf(error);

if (parent === window) explain('This origin shows previews for other pages.');
else
  void Link.open().then((link) =>
    start(link).catch((error) => link.tell({ kind: 'refused', reason: reasonFor(error) })),
  );
