export interface Random {
  fill(target: Uint8Array): void;
}

/** The most that Web Crypto gives at once. */
const CRYPTO_QUOTA = 65536;

export const cryptoRandom: Random = {
  fill(target: Uint8Array): void {
    for (let at = 0; at < target.length; at += CRYPTO_QUOTA) {
      crypto.getRandomValues(target.subarray(at, at + CRYPTO_QUOTA) as Uint8Array<ArrayBuffer>);
    }
  },
};

/** Repeatable, and not for secrets: a hash of the seed and a count, which is all of its state. */
export class SeededRandom implements Random {
  constructor(
    readonly seed: number,
    public drawn = 0,
  ) {}

  fill(target: Uint8Array): void {
    const key = keyOf(this.seed);
    for (let at = 0; at < target.length; at += 4) {
      let word = wordAt(key, this.drawn++);
      for (let byte = at; byte < at + 4 && byte < target.length; byte++, word >>>= 8) target[byte] = word;
    }
  }
}

const keyOf = (seed: number): number => mix(mix(seed) ^ (seed / 2 ** 32));
const wordAt = (key: number, index: number): number => mix(mix(index ^ key) + key + Math.floor(index / 2 ** 32));

/** From zero up to one. These numbers are apart from those that programs draw, so neither disturbs the other. */
export const seededFraction = (seed: number, index: number): number => (wordAt(~keyOf(seed), index) >>> 0) / 2 ** 32;

/** MurmurHash3's finaliser, after an offset that keeps zero from mapping to itself. */
function mix(input: number): number {
  let word = (input + 0x9e3779b9) | 0;
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return word ^ (word >>> 16);
}
