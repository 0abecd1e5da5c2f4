import type { Inflate } from '../abi/ported/packed-data.ts';
import type { CreateHash } from '../kernel/files/digest.ts';
import type { EventLoop, Listen } from './types.ts';

const waiting: (() => void)[] = [];
let channel: MessageChannel | undefined;

export const loop: EventLoop = {
  /** Browsers delay nested timers by 4 ms, but not messages. */
  soon(callback: () => void): void {
    if (!channel) {
      channel = new MessageChannel();
      channel.port1.onmessage = (): void => waiting.shift()?.();
    }
    waiting.push(callback);
    channel.port2.postMessage(0);
  },

  after(milliseconds: number, callback: () => void): () => void {
    const timer = setTimeout(callback, milliseconds);
    return () => clearTimeout(timer);
  },

  preciseNow: (): number => performance.timeOrigin + performance.now(),
};

/** Web Crypto hashes only whole messages, and answers later. */
export const createHash: CreateHash | undefined = undefined;

/** DecompressionStream answers later too. */
export const inflate: Inflate | undefined = undefined;

export const listen: Listen = (receive) => {
  addEventListener('message', ({ data }: MessageEvent) => receive(data));
  return (message, transfer) => postMessage(message, { transfer });
};
