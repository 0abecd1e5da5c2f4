import { type ByteString, putByteString, toByteString } from '../base/bytes.ts';

/** An address in a program's memory. Nothing about it is trusted. */
export type Pointer = number;

/** Thrown for an address that is out of bounds. One wrapper turns it into EFAULT. */
export const MEMORY_FAULT = Symbol('memory fault');

export const PAGE_BYTES = 65536;
const TWO_32 = 2 ** 32;

interface WasmMemory {
  readonly buffer: ArrayBuffer;
  grow(pages: number): number;
}

/** Checked access to a program's memory. Only the host grows that, so the views stay valid. */
export class GuestMemory {
  bytes: Uint8Array;
  #view: DataView;
  size: number;

  constructor(readonly wasm: WasmMemory) {
    this.bytes = new Uint8Array(wasm.buffer);
    this.#view = new DataView(wasm.buffer);
    this.size = this.bytes.length;
  }

  /** Returns false if the engine refuses. */
  grow(pages: number): boolean {
    try {
      this.wasm.grow(pages);
    } catch {
      return false;
    }
    this.bytes = new Uint8Array(this.wasm.buffer);
    this.#view = new DataView(this.wasm.buffer);
    this.size = this.bytes.length;
    return true;
  }

  /** The offset of `count` bytes, which must all exist. */
  check(pointer: Pointer, count: number): number {
    const at = pointer >>> 0;
    if (at + count > this.size) throw MEMORY_FAULT;
    return at;
  }

  slice(pointer: Pointer, count: number): Uint8Array {
    const at = this.check(pointer, count);
    return this.bytes.subarray(at, at + count);
  }

  u8(pointer: Pointer): number {
    return this.bytes[this.check(pointer, 1)];
  }

  u16(pointer: Pointer): number {
    return this.#view.getUint16(this.check(pointer, 2), true);
  }

  i32(pointer: Pointer): number {
    return this.#view.getInt32(this.check(pointer, 4), true);
  }

  u32(pointer: Pointer): number {
    return this.i32(pointer) >>> 0;
  }

  /** Exact up to 2^53. */
  i64(pointer: Pointer): number {
    return this.i32(pointer + 4) * TWO_32 + this.u32(pointer);
  }

  f64(pointer: Pointer): number {
    return this.#view.getFloat64(this.check(pointer, 8), true);
  }

  set8(pointer: Pointer, value: number): void {
    this.bytes[this.check(pointer, 1)] = value;
  }

  set16(pointer: Pointer, value: number): void {
    this.#view.setUint16(this.check(pointer, 2), value, true);
  }

  set32(pointer: Pointer, value: number): void {
    this.#view.setInt32(this.check(pointer, 4), value, true);
  }

  set64(pointer: Pointer, value: number): void {
    const at = this.check(pointer, 8);
    this.#view.setInt32(at, value, true);
    this.#view.setInt32(at + 4, Math.floor(value / TWO_32), true);
  }

  setBig64(pointer: Pointer, value: bigint): void {
    this.#view.setBigUint64(this.check(pointer, 8), value, true);
  }

  setF64(pointer: Pointer, value: number): void {
    this.#view.setFloat64(this.check(pointer, 8), value, true);
  }

  /** A C string. One that is longer than `limit` is cut there, for the caller to refuse. */
  cString(pointer: Pointer, limit: number): ByteString {
    const { bytes } = this;
    const start = this.check(pointer, 1);
    const last = Math.min(this.size, start + limit);
    let end = start;
    while (end < last && bytes[end] !== 0) end++;
    if (pointer === 0 || end === this.size) throw MEMORY_FAULT;
    return toByteString(bytes, start, end);
  }

  setString(pointer: Pointer, text: ByteString): void {
    putByteString(this.bytes, this.check(pointer, text.length), text);
  }

  /** Returns the address after the NUL. */
  setCString(pointer: Pointer, text: ByteString): Pointer {
    this.setString(pointer, text);
    this.set8(pointer + text.length, 0);
    return pointer + text.length + 1;
  }
}
