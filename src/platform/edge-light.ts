import type { Platform } from './types.ts';
import { platform as workerd } from './workerd.ts';

/** Next's edge runtime has workerd's constraints, but none of its own APIs. */
export const platform: Platform = {
  ...workerd,
  loop: {
    ...workerd.loop,
    soon: (callback: () => void, _keepAlive: boolean, unseenMs = 0): void => void setTimeout(callback, unseenMs),
  },
  fetchTraits: { streamsUploads: false, send: (url, init) => fetch(url, init), negotiates: true },
};
