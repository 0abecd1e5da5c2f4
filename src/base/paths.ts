import { type ByteString, textToByteString } from './bytes.ts';

/** A user's path as an absolute one. A relative path starts at `base`. */
export const resolvePath = (base: ByteString, path: string): ByteString =>
  (path.startsWith('/') ? '' : `${base}/`) + textToByteString(path);

/** The same, with no dots and no spare slashes. It goes by the text alone, and so follows no link. */
export function normalPath(base: ByteString, path: string): ByteString {
  const names: ByteString[] = [];
  for (const name of resolvePath(base, path).split('/')) {
    if (name === '..') names.pop();
    else if (name !== '' && name !== '.') names.push(name);
  }
  return `/${names.join('/')}`;
}
