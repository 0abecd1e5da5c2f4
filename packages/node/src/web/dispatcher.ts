// Carries the requests of undici's `fetch` over our own HTTP client.

import type { IncomingMessage } from '../http/incoming.ts';

async function sendBody(request: Loose, body: AsyncIterable<Uint8Array> | null): Promise<void> {
  for await (const chunk of body ?? []) {
    await new Promise((resolve: Callback): unknown => request.write(chunk, resolve));
  }
  request.end();
}

function dispatch({ origin, path, method, headers, body }: Loose, handler: Loose): boolean {
  const { ClientRequest }: typeof import('../http/client.ts') = require('../http/client.ts');
  const { protocol, hostname, port } = new URL(origin);
  // Brotli is not here, so it is not asked for.
  if (headers['accept-encoding'] === 'br, gzip, deflate') headers['accept-encoding'] = 'gzip, deflate';
  const request = new ClientRequest(
    { protocol, hostname, port, path, method, headers },
    (response: IncomingMessage): void => {
      const raw = response.rawHeaders.map((text: string): Buffer => Buffer.from(text, 'latin1'));
      handler.onHeaders(response.statusCode, raw, (): unknown => response.resume(), response.statusMessage);
      response.on('data', (chunk: Buffer): unknown => handler.onData(chunk) === false && response.pause());
      response.on('end', (): void => handler.onComplete([])).on('error', fail);
    },
  );
  const fail = (error: Error): void => handler.onError(error);
  const abort = (error: Error): unknown => request.destroy(error);
  handler.onConnect(abort);
  sendBody(request.on('error', fail), body).catch(abort);
  return true;
}

export const getGlobalDispatcher = (): object => ({ dispatch });
