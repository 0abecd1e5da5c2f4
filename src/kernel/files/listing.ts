import type { ByteString } from '../../base/bytes.ts';

const SORTED_AT_ONCE = 4096;

/**
 * A folder's names in order, so that equal trees list alike whatever their history. Sorting a large folder would hold
 * the thread, so this is a quicksort that goes only as far as has been read.
 */
export class Listing {
  readonly #names: ByteString[];
  #sorted: number;
  /** No name before one of these places is greater than a name after it. The nearest is last. */
  readonly #bounds: number[];

  /** The first `sorted` are in their places. No name may occur twice. */
  constructor(names: ByteString[], sorted: number) {
    this.#names = names;
    this.#sorted = sorted;
    this.#bounds = [names.length];
  }

  get length(): number {
    return this.#names.length;
  }

  get all(): ByteString[] {
    this.at(this.length - 1);
    return this.#names;
  }

  at(position: number): ByteString {
    const names = this.#names;
    while (this.#sorted <= position) {
      const end = this.#bounds.at(-1) as number;
      if (end - this.#sorted > SORTED_AT_ONCE) this.#bounds.push(this.#partition(this.#sorted, end));
      else {
        for (const name of names.slice(this.#sorted, end).sort()) names[this.#sorted++] = name;
        this.#bounds.pop();
      }
    }
    return names[position];
  }

  /** The pivot does not show in the result, and a script must not be able to foresee it. */
  #partition(start: number, end: number): number {
    const names = this.#names;
    const [, pivot] = Array.from({ length: 3 }, () => names[start + Math.floor(Math.random() * (end - start))]).sort();
    let bound = start;
    for (let at = start; at < end; at++) {
      const name = names[at];
      if (name >= pivot) continue;
      names[at] = names[bound];
      names[bound++] = name;
    }
    return bound;
  }
}
