import { type ByteString, concatBytes, NO_BYTES, toByteString } from '../../base/bytes.ts';

/** Given the start of a file, says where to insert. Undefined if more must be read first, and NaN for nowhere. */
type Placement = (start: ByteString) => number | undefined;

const MOST_READ = 64 * 1024;

/** Anything before the doctype would put the page in quirks mode. */
export const afterDoctype: Placement = (start) => {
  if (/^(\xfe\xff|\xff\xfe)/.test(start)) return Number.NaN;
  const [passed, doctype] = /^(?:\xef\xbb\xbf)?(?:\s|<!--.*?-->|<\?[^>]*>)*(<!doctype[^>]*>)?/is.exec(
    start,
  ) as string[];
  const mayGoOn = /^(<?$|<!(--|[^>]*$)|<\?|[\xef\xfe\xff]\xbb?$)/.test(start.slice(passed.length));
  return doctype || !mayGoOn ? passed.length : undefined;
};

/** Anything before "use strict" would undo it. */
export const afterDirective: Placement = (start) => {
  const pattern = /^(?:\xef\xbb\xbf)?(?:#!.*\n)?(?:\s|\/\/.*\n|\/\*[^*]*\*+(?:[^/*][^*]*\*+)*\/)*(['"]use strict['"])?/;
  const [passed, directive] = pattern.exec(start) as string[];
  const rest = start.slice(passed.length);
  return directive || (rest.length >= "'use strict'".length && !/^(\/[/*]|#!)/.test(rest)) ? passed.length : undefined;
};

/** Adds bytes near the start of a stream, and holds back no more than it must. */
export function inserting(addition: Uint8Array, place: Placement): TransformStream<Uint8Array, Uint8Array> {
  let start: Uint8Array | undefined = NO_BYTES;
  const release = (bytes: Uint8Array, at: number, output: TransformStreamDefaultController<Uint8Array>): void => {
    output.enqueue(Number.isNaN(at) ? bytes : concatBytes([bytes.subarray(0, at), addition, bytes.subarray(at)]));
    start = undefined;
  };
  return new TransformStream({
    transform(chunk, output): undefined {
      if (!start) return void output.enqueue(chunk);
      start = concatBytes([start, chunk]);
      const at = place(toByteString(start.subarray(0, MOST_READ)));
      if (at !== undefined || start.length >= MOST_READ) release(start, at ?? 0, output);
    },
    flush: (output): void => start && release(start, 0, output),
  });
}
