import type { StorageChange } from './messages.ts';

/** In UTF-16 code units, as browsers count. */
const QUOTA = 5 * 1024 * 1024;

/** What a `localStorage` or a `sessionStorage` holds. The host has the original, and the frame a copy. */
export class Items {
  readonly values = new Map<string, string>();
  #size = 0;

  constructor(values: Iterable<StorageChange> = []) {
    for (const change of values) this.apply(change);
  }

  /** False if there is no room. */
  apply([key, value]: StorageChange): boolean {
    if (key === null) {
      this.values.clear();
      this.#size = 0;
      return true;
    }
    const sizeWith = (text?: string | null): number => (typeof text === 'string' ? key.length + text.length : 0);
    const size = this.#size - sizeWith(this.values.get(key)) + sizeWith(value);
    if (size > QUOTA) return false;
    this.#size = size;
    if (value === null) this.values.delete(key);
    else this.values.set(key, value);
    return true;
  }
}
