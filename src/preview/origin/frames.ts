/** A frame that is empty, written in place or made from a blob or an image gets no script of ours from the server. */
import { replace } from '../page/supply.ts';

const supplied = new WeakSet<object>();

/** A frame's first document inherits the window of the empty one before it, and so all that is done to that here. */
function supplyFrame(frame: typeof window | null): void {
  try {
    if (!frame || supplied.has(frame.Object)) return;
    supplied.add(frame.Object);
    for (const name of ['localStorage', 'sessionStorage'] as const) replace(frame, name, window[name]);
    const { get, set } = Object.getOwnPropertyDescriptor(document, 'cookie') as PropertyDescriptor;
    Object.defineProperty(frame.Document.prototype, 'cookie', { get, set });
    supplyFrames(frame);
  } catch {
    // It is sandboxed, and so has no storage.
  }
}

/** Gives a window's frames its storage and cookies, in place of the browser's own. */
export function supplyFrames(owner: typeof window): void {
  const supplyAll = (): void => {
    for (let at = 0; at < owner.length; at++) supplyFrame(owner[at] as typeof window);
  };
  const { prototype } = owner.HTMLIFrameElement;
  const windowOf = Object.getOwnPropertyDescriptor(prototype, 'contentWindow')?.get as () => typeof window | null;
  for (const name of ['contentWindow', 'contentDocument']) {
    const read = Object.getOwnPropertyDescriptor(prototype, name)?.get as () => unknown;
    Object.defineProperty(prototype, name, {
      get(this: HTMLIFrameElement): unknown {
        supplyFrame(windowOf.call(this));
        return read.call(this);
      },
    });
  }
  new MutationObserver(supplyAll).observe(owner.document, { childList: true, subtree: true });
}
