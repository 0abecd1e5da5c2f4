import type { Asset, ProgramPackage } from 'hermitsh';

/** What an element's attributes and children ask of its sandbox. */

export type Programs = Record<string, ProgramPackage | Asset>;
export type Files = Record<string, string | Uint8Array>;

const wordsOf = (element: Element, attribute: string): string[] => element.getAttribute(attribute)?.match(/\S+/g) ?? [];
const isUrl = (word: string): boolean => /\/|\.(m?js|wasm)$/.test(word);
const lastName = ({ pathname }: URL): string => decodeURIComponent(pathname.slice(pathname.lastIndexOf('/') + 1));

/** Takes off the blank lines at both ends, and the indentation that all lines share. */
export function dedent(text: string): string {
  const lines = text
    .replace(/^\s*\n/, '')
    .replace(/\n\s*$/, '')
    .split('\n');
  const indents = lines.flatMap((line) => /^[ \t]*(?=\S)/.exec(line)?.[0].length ?? []);
  const shared = indents.reduce((least, indent) => Math.min(least, indent), Infinity);
  return lines.map((line) => line.slice(shared)).join('\n');
}

/** The text of all children but those that are files. */
export function scriptOf(element: Element): string {
  const copy = element.ownerDocument.createDocumentFragment();
  copy.append(...[...element.childNodes].map((child) => child.cloneNode(true)));
  for (const file of copy.querySelectorAll('[data-file]')) file.remove();
  for (const child of copy.children) child.textContent = dedent(child.textContent ?? '');
  return copy.children.length > 0 ? (copy.textContent ?? '').trim() : dedent(copy.textContent ?? '');
}

export async function download(url: string | URL): Promise<Uint8Array> {
  const response = await fetch(url).catch((cause) => {
    throw new Error(`cannot fetch ${url}: ${cause.message}`, { cause });
  });
  if (!response.ok) throw new Error(`cannot fetch ${url}: it answered ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

export async function filesOf(element: Element): Promise<Files> {
  const linked = wordsOf(element, 'files').map(async (word) => {
    const url = new URL(word, element.baseURI);
    return [lastName(url), await download(url)];
  });
  const children = [...element.querySelectorAll<HTMLElement>('[data-file]')].map(async ({ dataset, textContent }) => {
    const text = dedent(textContent ?? '');
    return [dataset.file, dataset.src ? await download(dataset.src) : text && `${text}\n`];
  });
  return Object.fromEntries(await Promise.all([...linked, ...children]));
}

/** The commands that the attribute `programs` names. */
export const commandsOf = (element: Element): string[] => wordsOf(element, 'programs').filter((word) => !isUrl(word));

/** The URLs in the attribute `programs`. */
export const programUrlsOf = (element: Element): string[] =>
  wordsOf(element, 'programs')
    .filter(isUrl)
    .map((word) => new URL(word, element.baseURI).href);

/** A URL gives a WASI command, or else the module of a program package. */
export async function programAt(href: string): Promise<Programs> {
  const url = new URL(href);
  if (url.pathname.endsWith('.wasm')) return { [lastName(url).slice(0, -'.wasm'.length)]: url };
  const { default: pack } = await import(/* @vite-ignore */ /* webpackIgnore: true */ href);
  if (!pack?.manifest) throw new Error(`${href} is not the module of a program package`);
  return { [pack.manifest.name]: pack };
}
