import { edge } from './edge.ts';
import { edgeLoop } from './edge-loop.ts';
import type { Platform } from './types.ts';

/** Next's edge runtime has workerd's constraints, but none of its own APIs. */
export const platform: Platform = {
  ...edge,
  loop: edgeLoop((callback, milliseconds) => setTimeout(callback, milliseconds)),
  fetchTraits: { streamsUploads: false, send: (url, init) => fetch(url, init), negotiates: true },
};
