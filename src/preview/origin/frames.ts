/** A frame that is empty, written in place or made from a blob or an image gets no script of ours from the server. */
import { replace } from '../page/supply.ts';
import { partitionScript } from './partition.ts';

const kept = new WeakSet<object>();

/** A frame's first document inherits the window of the empty one before it, and so all that is done to that here. */
function keepApart(frame: typeof window | null, partition: string | undefined): void {
  try {
    if (!frame || kept.has(frame.Object)) return;
    kept.add(frame.Object);
    for (const name of ['localStorage', 'sessionStorage'] as const) replace(frame, name, window[name]);
    const { get, set } = Object.getOwnPropertyDescriptor(document, 'cookie') as PropertyDescriptor;
    Object.defineProperty(frame.Document.prototype, 'cookie', { get, set });
    if (partition) frame.eval(partitionScript(partition));
    keepFramesApart(frame, partition);
  } catch {
    // It is sandboxed, and so has no storage.
  }
}

/** Gives a window's frames its own storage, in place of what all sandboxes on the origin would share. */
export function keepFramesApart(owner: typeof window, partition: string | undefined): void {
  const keepAll = (): void => {
    for (let at = 0; at < owner.length; at++) keepApart(owner[at] as typeof window, partition);
  };
  const { prototype } = owner.HTMLIFrameElement;
  const windowOf = Object.getOwnPropertyDescriptor(prototype, 'contentWindow')?.get as () => typeof window | null;
  for (const name of ['contentWindow', 'contentDocument']) {
    const read = Object.getOwnPropertyDescriptor(prototype, name)?.get as () => unknown;
    Object.defineProperty(prototype, name, {
      get(this: HTMLIFrameElement): unknown {
        keepApart(windowOf.call(this), partition);
        return read.call(this);
      },
    });
  }
  new MutationObserver(keepAll).observe(owner.document, { childList: true, subtree: true });
}
