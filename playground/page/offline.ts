import { PROGRESS_CHANNEL } from './catalogue.ts';
import { byId, messageOf } from './dom.ts';

declare const SINGLE_FILE: boolean;

function show(text: string, className: string = '', title: string = ''): void {
  Object.assign(byId('offline'), { textContent: text, className, title });
}

const showProgress = (share: number): void => show(`Storing for offline use: ${Math.floor(share * 100)}%`);

/** The page is stored last, and its script is named after all that it can load. */
async function isStored({ scope }: ServiceWorkerRegistration): Promise<boolean> {
  const page = await caches.match(scope, { ignoreVary: true });
  return (await page?.text())?.includes(import.meta.url.slice(scope.length)) ?? false;
}

const nextEvent = (target: EventTarget, type: string): Promise<unknown> =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

async function install(): Promise<void> {
  if (!isSecureContext) throw new Error('browsers keep a site for offline use only over HTTPS or on localhost');
  const inControl = nextEvent(navigator.serviceWorker, 'controllerchange');
  const registration = await navigator.serviceWorker.register('service-worker.js');
  const isFirst = !registration.active;
  if (!(await isStored(registration))) {
    showProgress(0);
    // The worker that is active belongs to an older site.
    if (!isFirst && !registration.installing) await registration.update();
    const { installing } = registration;
    while (installing && ['parsed', 'installing'].includes(installing.state))
      await nextEvent(installing, 'statechange');
    if (!(await isStored(registration))) throw new Error('not every file could be stored; reload to try again');
  }
  if (isFirst) await inControl;
}

/** Has the service worker store the whole site, and says how far that has got. */
export async function keepForOffline(): Promise<void> {
  const progress = new BroadcastChannel(PROGRESS_CHANNEL);
  progress.onmessage = ({ data }: MessageEvent<number>) => showProgress(data);
  try {
    if (!SINGLE_FILE) await install();
    show('Works offline', 'good');
  } catch (error) {
    show('Online only', 'bad', messageOf(error));
  } finally {
    progress.close();
  }
}
