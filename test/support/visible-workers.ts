import { loop } from '../../src/platform/node-thread.ts';
import { Slot } from '../../src/worker/slot.ts';
import { builtPackage, world } from '../simulation/world.ts';

/** Every worker that has been started, with the way to lose it. */
export const workers: { slot: Slot; lose(reason: string): void }[] = [];

/** For `#platform`. The workers are on this thread, where a test can see which of them runs what. */
export const platform = {
  ...world.platform,
  loop,
  cores: 2,
  packages: ['bash', 'coreutils', 'gawk', 'gzip', 'xz'].map(builtPackage),
  startWorker(receive, lose) {
    const slot = new Slot(loop, true);
    workers.push({ slot, lose });
    const post = (order) => setImmediate(() => slot.obey(order, (update) => setImmediate(receive, update)));
    return { post, keepAlive() {}, terminate() {} };
  },
};
