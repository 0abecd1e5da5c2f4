import { type ByteString, concatBytes, NO_BYTES, toByteString } from '../../base/bytes.ts';

const MOST_READ = 64 * 1024;

/** Given the start of a page, says where to insert. Undefined if more must be read first, and NaN for nowhere. */
function afterDoctype(start: ByteString): number | undefined {
  if (/^(\xfe\xff|\xff\xfe)/.test(start)) return Number.NaN;
  const [passed, doctype] = /^(?:\xef\xbb\xbf)?(?:\s|<!--.*?-->|<\?[^>]*>)*(<!doctype[^>]*>)?/is.exec(
    start,
  ) as string[];
  const mayGoOn = /^(<?$|<!(--|[^>]*$)|<\?|[\xef\xfe\xff]\xbb?$)/.test(start.slice(passed.length));
  return doctype || !mayGoOn ? passed.length : undefined;
}

/** Adds bytes after a page's doctype, since before it they would mean quirks mode. It holds back no more than it must. */
export function inserting(addition: Uint8Array): TransformStream<Uint8Array, Uint8Array> {
  let start: Uint8Array | undefined = NO_BYTES;
  const release = (bytes: Uint8Array, at: number, output: TransformStreamDefaultController<Uint8Array>): void => {
    output.enqueue(Number.isNaN(at) ? bytes : concatBytes([bytes.subarray(0, at), addition, bytes.subarray(at)]));
    start = undefined;
  };
  return new TransformStream({
    transform(chunk, output): undefined {
      if (!start) return void output.enqueue(chunk);
      start = concatBytes([start, chunk]);
      const at = afterDoctype(toByteString(start.subarray(0, MOST_READ)));
      if (at !== undefined || start.length >= MOST_READ) release(start, at ?? 0, output);
    },
    flush: (output): void => start && release(start, 0, output),
  });
}
