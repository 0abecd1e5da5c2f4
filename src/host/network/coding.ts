// A fetch unpacks what has a Content-Encoding, and leaves the headers as they were. This finds out what it did.

import { concatBytes } from '../../base/bytes.ts';
import { Refusal, shown } from './policy.ts';

const MAGIC_BYTES = 4;
const MAGIC: Readonly<Record<string, RegExp>> = {
  gzip: /^1f8b/,
  zstd: /^28b52ffd/,
  deflate: /^78(01|5e|9c|da)/,
};
const ALWAYS_UNPACKED = ['gzip', 'x-gzip', 'br'];
/** Only some platforms know these. */
const MAYBE_UNPACKED = ['deflate', 'zstd'];
/** How the name or the type of a file says that it is stored packed. */
const STORED: readonly (readonly [coding: string, name: RegExp, type: RegExp])[] = [
  ['gzip', /\.(gz|tgz|svgz)$/, /^application\/(x-)?gzip/],
  ['zstd', /\.t?zst$/, /^application\/zstd/],
];

type Body = ReadableStream<Uint8Array>;

/** The start of a body in hex, and a body that is still whole. */
async function peek(body: Body): Promise<[start: string, whole: Body]> {
  const reader = body.getReader();
  const parts: Uint8Array[] = [];
  for (let bytes = 0; bytes < MAGIC_BYTES; ) {
    const { done, value } = await reader.read();
    if (done) break;
    parts.push(value);
    bytes += value.length;
  }
  const first = concatBytes(parts);
  const source: UnderlyingDefaultSource<Uint8Array> = {
    start: (controller) => controller.enqueue(first),
    pull: async (controller) => {
      const { done, value } = await reader.read();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => reader.cancel(),
  };
  const start = [...first.subarray(0, MAGIC_BYTES)].map((byte) => byte.toString(16).padStart(2, '0')).join('');
  return [start, new ReadableStream(source, { highWaterMark: 0 })];
}

/**
 * Makes `headers` describe the body that fetch gives. Refuses a file that is stored packed, since the program would
 * save other bytes than the server has. `negotiates` says that fetch asks for packing by itself.
 */
export async function reconcile(
  { url, accepted, negotiates }: { url: URL; accepted: string; negotiates: boolean },
  response: Response,
  headers: Headers,
): Promise<Body> {
  const given = response.body as Body;
  const codings =
    headers
      .get('content-encoding')
      ?.toLowerCase()
      .split(/\s*,\s*/) ?? [];
  const outer = codings.at(-1) ?? '';
  // Across origins a browser shows the packed length, but hides the coding.
  const hidden = response.type === 'cors' && !outer;
  const known = outer !== '' && codings.every((name) => [...ALWAYS_UNPACKED, ...MAYBE_UNPACKED].includes(name));
  if (!known && !hidden) return given;
  const type = headers.get('content-type') ?? '';
  const [named] =
    STORED.find(([, name, packed]) => packed.test(type) || (name.test(url.pathname) && !/html|json/.test(type))) ?? [];
  const [start, body] = named || MAYBE_UNPACKED.includes(outer) ? await peek(given) : ['', given];
  if (MAYBE_UNPACKED.includes(outer) && MAGIC[outer].test(start)) return body;

  // A response that the owner made has no URL, and no server whose bytes could differ.
  const unasked = !negotiates && response.url !== '' && !/accept-encoding/i.test(headers.get('vary') ?? '');
  // Brotli has no signature.
  const namedBrotli = outer === 'br' && url.pathname.endsWith('.br');
  const stored = named ? start !== '' && !MAGIC[named].test(start) && response.status === 200 : unasked || namedBrotli;
  if (stored && !accepted.includes(outer || (named ?? 'gzip'))) {
    void body.cancel().catch(() => {});
    const who = negotiates ? 'the browser' : 'network.fetch';
    const reason = `${shown(url)} is stored packed, and ${who} gives it only unpacked (curl --compressed takes that)`;
    throw new Refusal(502, reason, 'ENOTSUP');
  }
  headers.delete('content-encoding');
  headers.delete('content-length');
  return body;
}
