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
    const key = mix(mix(this.seed) ^ (this.seed / 2 ** 32));
    for (let at = 0; at < target.length; at += 4, this.drawn++) {
      let word = mix(mix(this.drawn ^ key) + key + Math.floor(this.drawn / 2 ** 32));
      for (let byte = at; byte < at + 4 && byte < target.length; byte++, word >>>= 8) target[byte] = word;
    }
  }
}

/** MurmurHash3's finaliser, after an offset that keeps zero from mapping to itself. */
function mix(input: number): number {
  let word = (input + 0x9e3779b9) | 0;
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return word ^ (word >>> 16);
}
