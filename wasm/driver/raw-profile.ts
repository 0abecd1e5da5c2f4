/** LLVM's raw profile, version 10, as its InstrProfData.inc lays it out. */

const SECTIONS = ['data', 'cnts', 'names'] as const;
const startOf = (section: string): string => `__start___llvm_prf_${section}`;
const stopOf = (section: string): string => `__stop___llvm_prf_${section}`;
export const PROFILE_EXPORTS: readonly string[] = SECTIONS.flatMap((name): string[] => [startOf(name), stopOf(name)]);

const MAGIC_32_BIT = 0xff6c70726f665281n;
const VERSION_FROM_BITCODE = (1n << 56n) | 10n;
const RECORD_BYTES = 48;
const LAST_VALUE_KIND = 2;

/** Adds up the counters of one program's processes. */
export class RawProfile {
  readonly #records: Uint8Array;
  readonly #counters: Uint8Array;
  readonly #names: Uint8Array;
  readonly #totals: BigUint64Array;

  /** `exports` belong to an instance that never runs. */
  constructor(exports: WebAssembly.Exports) {
    const memory = new Uint8Array((exports.memory as WebAssembly.Memory).buffer);
    const address = (name: string): number => (exports[name] as WebAssembly.Global).value;
    [this.#records, this.#counters, this.#names] = SECTIONS.map(
      (name): Uint8Array => memory.subarray(address(startOf(name)), address(stopOf(name))),
    );
    this.#totals = new BigUint64Array(this.#counters.length / BigUint64Array.BYTES_PER_ELEMENT);
  }

  /** Moves a process's counts here, each `weight` times. */
  collect(memory: Uint8Array, weight: number): void {
    const counts = new BigUint64Array(memory.buffer, this.#counters.byteOffset, this.#totals.length);
    counts.forEach((count: bigint, at: number): void => {
      if (count) this.#totals[at] += count * BigInt(weight);
    });
    counts.fill(0n);
  }

  encode(): Uint8Array {
    const header = {
      magic: MAGIC_32_BIT,
      version: VERSION_FROM_BITCODE,
      binaryIdBytes: 0,
      records: this.#records.length / RECORD_BYTES,
      paddingBeforeCounters: 0,
      counters: this.#totals.length,
      paddingAfterCounters: 0,
      bitmapBytes: 0,
      paddingAfterBitmap: 0,
      nameBytes: this.#names.length,
      countersFromRecords: (this.#counters.byteOffset - this.#records.byteOffset) >>> 0,
      bitmapFromRecords: 0,
      namesAddress: this.#names.byteOffset,
      virtualTables: 0,
      virtualTableNameBytes: 0,
      lastValueKind: LAST_VALUE_KIND,
    };
    const bytesOf = (words: BigUint64Array): Uint8Array => new Uint8Array(words.buffer);
    const padding = new Uint8Array(-this.#names.length & 7);
    const head = bytesOf(BigUint64Array.from(Object.values(header), BigInt));
    return Buffer.concat([head, this.#records, bytesOf(this.#totals), this.#names, padding]);
  }
}
