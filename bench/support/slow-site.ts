import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';

const TEXT_TYPES: Readonly<Record<string, string>> = { '.html': 'text/html', '.js': 'text/javascript' };
const PIECE_BYTES = 16 * 1024;

export interface SlowSite {
  readonly url: string;
  isSlow: boolean;
  close(): void;
}

/** Serves the playground as a static host does, with text gzipped, over one link that all requests share. */
export async function serveSlowly(
  site: string,
  { bitsPerSecond, roundTripMs }: { bitsPerSecond: number; roundTripMs: number },
): Promise<SlowSite> {
  const assets = readdirSync(join(site, 'assets')).map((name: string): string => `assets/${name}`);
  const files = new Map(
    ['index.html', 'service-worker.js', ...assets].map((name: string) => {
      const type = TEXT_TYPES[extname(name)];
      const bytes = readFileSync(join(site, name));
      const headers = type ? { 'content-type': type, 'content-encoding': 'gzip' } : {};
      return [`/${name.replace('index.html', '')}`, { headers, body: type ? gzipSync(bytes) : bytes }];
    }),
  );
  let freeAt = 0;
  const server = createServer(async (request, response): Promise<void> => {
    const file = files.get(request.url as string);
    if (!file) return void response.writeHead(404).end();
    if (slow.isSlow) await sleep(roundTripMs);
    response.writeHead(200, file.headers);
    const began = performance.now();
    for (let at = 0; at < file.body.length; at += PIECE_BYTES) {
      const piece = file.body.subarray(at, at + PIECE_BYTES);
      if (slow.isSlow) {
        freeAt = Math.max(freeAt, began) + (8000 * piece.length) / bitsPerSecond;
        if (freeAt > performance.now()) await sleep(freeAt - performance.now());
      }
      response.write(piece);
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const slow: SlowSite = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    isSlow: true,
    close: (): void => server.close().closeAllConnections(),
  };
  return slow;
}
