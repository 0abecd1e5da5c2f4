import { fileUrl, originals, replaceAsync } from './blobs.ts';
import { onSite, site } from './host.ts';
import { mapCycles, scriptUrl } from './scripts.ts';
import { relayCss, sheetUrl } from './styles.ts';

/** The attributes that make an element load something. */
const LOADING_ATTRIBUTES = new Map([
  ['audio', ['src']],
  ['image', ['href']],
  ['img', ['src', 'srcset']],
  ['input', ['src']],
  ['link', ['href']],
  ['script', ['src']],
  ['source', ['src', 'srcset']],
  ['track', ['src']],
  ['video', ['src', 'poster']],
]);
/** A URL in a srcset runs to white space, less any commas at its end. A descriptor may follow. */
const CANDIDATES = /([^\s,](?:\S*[^\s,])?)(\s[^,]*)?/g;

const { setAttribute } = Element.prototype;
/** The values that are being fetched. A later one wins. */
const pending = new WeakMap<Element, Map<string, string>>();

function needsRelay(element: Element, name: string, value: string): boolean {
  if (!LOADING_ATTRIBUTES.get(element.localName)?.includes(name)) return false;
  return name === 'srcset' ? [...value.matchAll(CANDIDATES)].some(([, url]) => onSite(url)) : !!onSite(value);
}

async function relayed(element: Element, name: string, value: string): Promise<string> {
  if (name === 'srcset')
    return replaceAsync(value, CANDIDATES, async ([whole, reference, descriptor = '']) => {
      const url = onSite(reference);
      return url ? (await fileUrl(url)) + descriptor : whole;
    });
  // A script may set `rel` after `href`.
  await undefined;
  const url = onSite(value) as string;
  if (element.localName === 'script') return scriptUrl(url);
  return element.matches('link[rel~=stylesheet i]') ? sheetUrl(url) : fileUrl(url);
}

async function setWhenRelayed(element: Element, name: string, value: string): Promise<void> {
  const values = pending.get(element) ?? new Map<string, string>();
  pending.set(element, values.set(name, value));
  const blob = await relayed(element, name, value);
  if (values.get(name) !== value) return;
  values.delete(name);
  if (element.localName === 'script') {
    // The hash is of the text before its imports were rewritten.
    element.removeAttribute('integrity');
    if (element.ownerDocument === document) mapCycles(document);
  } else if (element.localName === 'link') element.removeAttribute('integrity');
  setAttribute.call(element, name, blob);
}

async function relayStyle(read: () => string | null, write: (css: string) => void): Promise<void> {
  const css = read();
  if (!css) return;
  const rewritten = await relayCss(css, site.base);
  if (rewritten !== css && read() === css) write(rewritten);
}

async function relayElement(element: Element): Promise<void> {
  const work = [
    relayStyle(
      () => element.getAttribute('style'),
      (css) => setAttribute.call(element, 'style', css),
    ),
    element.localName === 'style' &&
      relayStyle(
        () => element.textContent,
        (css) => element.replaceChildren(css),
      ),
  ];
  for (const { name, value } of [...element.attributes]) {
    if (!needsRelay(element, name, value)) continue;
    element.removeAttribute(name);
    work.push(setWhenRelayed(element, name, value));
  }
  await Promise.all(work);
}

/** Points all that an element and its descendants load at blobs. */
export async function relayTree(root: Element): Promise<void> {
  const loaders = root.querySelectorAll([...LOADING_ATTRIBUTES.keys(), 'style', '[style]'].join());
  await Promise.all([root, ...loaders].map(relayElement));
}

/** Whether the relay will set the attribute, later. */
function takeOver(element: Element, name: string, value: string): boolean {
  pending.get(element)?.delete(name);
  const needed = needsRelay(element, name, value);
  if (needed) void setWhenRelayed(element, name, value);
  return needed;
}

function interceptProperty(prototype: Element, name: string): void {
  const { get, set } = Object.getOwnPropertyDescriptor(prototype, name) as Required<PropertyDescriptor>;
  Object.defineProperty(prototype, name, {
    get(this: Element): string {
      const waiting = pending.get(this)?.get(name);
      if (waiting) return name === 'srcset' ? waiting : (onSite(waiting) as string);
      return originals.get(get.call(this)) ?? get.call(this);
    },
    set(this: Element, value: unknown): void {
      if (!takeOver(this, name, String(value))) set.call(this, value);
    },
  });
}

/** Follows what scripts add and change. Setters are caught early, as a script element gets only one try at its URL. */
export function relayChanges(): void {
  interceptProperty(HTMLImageElement.prototype, 'src');
  interceptProperty(HTMLImageElement.prototype, 'srcset');
  interceptProperty(HTMLLinkElement.prototype, 'href');
  interceptProperty(HTMLMediaElement.prototype, 'src');
  interceptProperty(HTMLScriptElement.prototype, 'src');
  Element.prototype.setAttribute = function (this: Element, name: string, value: string): void {
    if (!takeOver(this, name, String(value))) setAttribute.call(this, name, value);
  };
  const attributeFilter = [...[...LOADING_ATTRIBUTES.values()].flat(), 'style'];
  new MutationObserver((changes) => {
    for (const { target, addedNodes, type } of changes) {
      if (target instanceof Element && (type === 'attributes' || target.localName === 'style'))
        void relayElement(target);
      for (const node of addedNodes) if (node instanceof Element) void relayTree(node);
    }
  }).observe(document, { subtree: true, childList: true, attributeFilter });
}
