import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { fetchBytes } from './fetch-bytes.ts';

/** Where Next puts a server's assets, within the folder `server` that also holds its code: under Turbopack, then webpack. */
const NEXT_FOLDERS = ['assets', 'chunks/static/media', 'static/media'];
const NEXT_ADVICE = "name hermitsh and its program packages in Next's setting serverExternalPackages";

/** The file that this code was bundled into. Bundlers replace `import.meta.url` with where the code came from. */
function ownFile(): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.stackTraceLimit = 1;
  Error.prepareStackTrace = (_, [site]) => site.getFileName();
  const file = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  // In development, webpack runs each module with `eval`.
  return (file && isAbsolute(file)) || typeof __filename === 'undefined' ? String(file) : __filename;
}

/** Next turns `new URL(file, import.meta.url)` into the path that a browser would ask for, even on the server. */
function findInNextBuild({ pathname }: URL): URL {
  const name = pathname.slice(pathname.lastIndexOf('/') + 1);
  const own = pathToFileURL(ownFile()).href;
  const found = [...own.matchAll(/\/server(?=\/)/g)]
    .flatMap(({ index }) => NEXT_FOLDERS.map((assets) => new URL(`${own.slice(0, index)}/server/${assets}/${name}`)))
    .findLast(existsSync);
  if (!found) throw new Error(`the build does not hold it; ${NEXT_ADVICE}`);
  return found;
}

export async function readUrl(url: URL): Promise<Uint8Array> {
  if (url.protocol === '') return readFile(findInNextBuild(url));
  return url.protocol === 'file:' ? readFile(url) : fetchBytes(url);
}
