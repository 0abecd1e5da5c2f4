import type { SlotHandle } from './slot-handle.ts';

let lastKey = 0;

export const nextKeptKey = (): number => ++lastKey;

/** The slots that keep the files of one sandbox's checkpoints, so that a restore there has none to send. */
export class KeptFiles {
  readonly #slots = new Map<number, SlotHandle>();
  readonly #unreachable = new FinalizationRegistry<number>((key) => this.release(key));

  add(key: number, slot: SlotHandle): void {
    this.#slots.set(key, slot);
  }

  /** They are released at the latest when `holder` is garbage. */
  holdFor(key: number, holder: object): void {
    this.#unreachable.register(holder, key);
  }

  slotOf(key: number): SlotHandle | undefined {
    const slot = this.#slots.get(key);
    return slot?.alive ? slot : undefined;
  }

  release(key: number): void {
    this.#slots.get(key)?.post(['release', key]);
    this.#slots.delete(key);
  }

  releaseAll(): void {
    for (const key of this.#slots.keys()) this.release(key);
  }
}
