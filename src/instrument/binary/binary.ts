/** A module that is valid wasm, but uses something that the pass cannot make resumable. */
export class UnsupportedModuleError extends Error {}

export class Reader {
  position = 0;

  constructor(readonly bytes: Uint8Array) {}

  get done(): boolean {
    return this.position >= this.bytes.length;
  }

  byte(): number {
    if (this.done) throw new UnsupportedModuleError('the module is cut short');
    return this.bytes[this.position++];
  }

  unsigned(): number {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.byte();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value >>> 0;
    }
  }

  signed(): number {
    let value = 0;
    for (let shift = 7; ; shift += 7) {
      const byte = this.byte();
      value |= (byte & 0x7f) << (shift - 7);
      if (byte < 0x80) return shift < 32 && byte & 0x40 ? value | (-1 << shift) : value;
    }
  }

  take(count: number): Uint8Array {
    this.position += count;
    return this.bytes.subarray(this.position - count, this.position);
  }

  /** The bytes that `skip` passes over. */
  span(skip: () => void): Uint8Array {
    const start = this.position;
    skip();
    return this.bytes.subarray(start, this.position);
  }

  sized(): Uint8Array {
    return this.take(this.unsigned());
  }

  name(): string {
    return new TextDecoder().decode(this.sized());
  }

  list<T>(item: () => T): T[] {
    return Array.from({ length: this.unsigned() }, item);
  }
}

export class Writer {
  #buffer = new Uint8Array(256);
  #length = 0;

  get bytes(): Uint8Array<ArrayBuffer> {
    return this.#buffer.subarray(0, this.#length);
  }

  byte(value: number): void {
    this.#reserve(1);
    this.#buffer[this.#length++] = value;
  }

  unsigned(value: number): void {
    for (; value >= 0x80; value >>>= 7) this.byte((value & 0x7f) | 0x80);
    this.byte(value);
  }

  signed(value: number): void {
    for (; value < -0x40 || value >= 0x40; value >>= 7) this.byte((value & 0x7f) | 0x80);
    this.byte(value & 0x7f);
  }

  append(bytes: Uint8Array): void {
    this.#reserve(bytes.length);
    this.#buffer.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  sized(write: (inner: Writer) => void): void {
    const inner = new Writer();
    write(inner);
    this.unsigned(inner.#length);
    this.append(inner.bytes);
  }

  name(text: string): void {
    this.sized((inner) => inner.append(new TextEncoder().encode(text)));
  }

  list<T>(items: readonly T[], write: (item: T) => void): void {
    this.unsigned(items.length);
    for (const item of items) write(item);
  }

  #reserve(extra: number): void {
    if (this.#length + extra <= this.#buffer.length) return;
    const grown = new Uint8Array(2 * (this.#length + extra));
    grown.set(this.bytes);
    this.#buffer = grown;
  }
}
