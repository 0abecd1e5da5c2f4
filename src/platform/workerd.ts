import { edge } from './edge.ts';
import { edgeLoop } from './edge-loop.ts';
import type { FetchTraits, Platform } from './types.ts';
import { holdRequest } from './workerd-requests.ts';

declare const scheduler: { wait(milliseconds: number): Promise<void> };

declare const FixedLengthStream: new (length: number) => TransformStream<Uint8Array, Uint8Array>;

const fetchTraits: FetchTraits = {
  streamsUploads: true,
  async send(url: string, init: RequestInit): Promise<Response> {
    const response = await fetch(url, { ...init, encodeResponseBody: 'manual' } as RequestInit);
    // One that a mock has made has no URL.
    return response.url ? Object.defineProperty(response, 'sent', { value: [...response.headers] }) : response;
  },
  withLength: (body, length) => body.pipeThrough(new FixedLengthStream(length)),
};

const loop = edgeLoop((callback, milliseconds) => scheduler.wait(milliseconds).then(callback));

export const platform: Platform = { ...edge, loop, fetchTraits, holdRequest };
