import { type ByteString, textToByteString } from './bytes.ts';

/** A user's path as an absolute one. A relative path starts at `base`. */
export const resolvePath = (base: ByteString, path: string): ByteString =>
  (path.startsWith('/') ? '' : `${base}/`) + textToByteString(path);
