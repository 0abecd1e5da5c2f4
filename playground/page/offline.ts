import { PROGRESS_CHANNEL } from './catalogue.ts';
import { byId, messageOf } from './dom.ts';

declare const SINGLE_FILE: boolean;

function show(text: string, className: string = '', title: string = ''): void {
  Object.assign(byId('offline'), { textContent: text, className, title });
}

async function install(): Promise<void> {
  if (!isSecureContext) throw new Error('browsers keep a site for offline use only over HTTPS or on localhost');
  const { active, installing } = await navigator.serviceWorker.register('service-worker.js');
  if (active) return;
  await new Promise<void>((resolve, reject) => {
    navigator.serviceWorker.oncontrollerchange = () => resolve();
    installing?.addEventListener('statechange', () => {
      if (installing.state === 'redundant') reject(new Error('not every file could be stored; reload to try again'));
    });
  });
}

/** Has the service worker store the whole site, and says how far that has got. */
export async function keepForOffline(): Promise<void> {
  const progress = new BroadcastChannel(PROGRESS_CHANNEL);
  progress.onmessage = ({ data }: MessageEvent<number>) => show(`Storing for offline use: ${Math.floor(data * 100)}%`);
  try {
    if (!SINGLE_FILE) await install();
    show('Works offline', 'good');
  } catch (error) {
    show('Online only', 'bad', messageOf(error));
  } finally {
    progress.close();
  }
}
