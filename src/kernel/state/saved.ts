import { type ByteString, NO_BYTES } from '../../base/bytes.ts';
import { type Errno, toErrno } from '../../base/errno.ts';

/**
 * What an object's `save` gives: numbers, bigints, flags, text, bytes that will not change, other objects that can be
 * saved, and lists and records of those. Its `revive` reads them back from a `Saved`.
 */
export type Fields = Readonly<Record<string, unknown>>;

/** Why saved processes cannot be resumed. */
export class Unsound extends Error {
  constructor(
    message: string,
    readonly limit?: 'memoryBytes' | 'processes',
  ) {
    super(message);
  }
}

export function check(condition: unknown, fault: string): asserts condition {
  if (!condition) throw new Unsound(fault);
}

/** For the result of asking the memory account. */
export function checkRoom(granted: unknown): asserts granted {
  if (!granted) throw new Unsound('its processes need too much memory', 'memoryBytes');
}

/**
 * After every object has its own fields, they are `linked`. Then those who were `asleep` go back to their queues. What
 * follows from being a copy, such as a reset connection, happens last, once the sandbox is `running`.
 */
export type Stage = 'linked' | 'asleep' | 'running';

export interface Revival {
  objectAt(index: number): object;
  blob(name: string): Uint8Array | undefined;
  later(stage: Stage, work: () => void): void;
}

/** For values that refer to nothing else. */
const NO_REVIVAL: Revival = { objectAt: () => ({}), blob: () => undefined, later(): void {} };

export interface Class<T> {
  readonly prototype: T;
}

type Key = string | number;

const LOWEST_ERRNO = -255;

function refuse(key: Key): never {
  throw new Unsound(`the field ${key} is not valid`);
}

/** An object's fields, which are not trusted. One that is missing reads as zero or empty, so fields can be added. */
export class Saved {
  readonly #values: Readonly<Record<Key, unknown>>;

  constructor(
    values: unknown,
    readonly revival: Revival = NO_REVIVAL,
  ) {
    check(typeof values === 'object' && values !== null, 'a record is missing');
    this.#values = values as Record<Key, unknown>;
  }

  has(key: Key): boolean {
    return (this.#values[key] ?? undefined) !== undefined;
  }

  flag(key: Key): boolean {
    return this.#values[key] === true;
  }

  number(key: Key, lowest = 0, highest = Infinity): number {
    const value = Number(this.#values[key] ?? 0);
    return value >= lowest && value <= highest ? value : refuse(key);
  }

  numberIfAny(key: Key, lowest = 0): number | undefined {
    return this.has(key) ? this.number(key, lowest) : undefined;
  }

  int(key: Key, lowest = 0, highest = Number.MAX_SAFE_INTEGER): number {
    const value = Number(this.#values[key] ?? 0);
    return value >= lowest && value <= highest && Number.isInteger(value) ? value : refuse(key);
  }

  /** 32 bits, with a sign or without. */
  word(key: Key): number {
    return this.int(key, -(2 ** 31), 2 ** 32 - 1);
  }

  errno(key: Key): Errno | 0 {
    return toErrno(this.int(key, LOWEST_ERRNO, 0));
  }

  big(key: Key): bigint {
    const digits = this.text(key);
    return /^-?\d{1,39}$/.test(digits) ? BigInt(digits) : refuse(key);
  }

  text(key: Key): ByteString {
    const value = this.#values[key] ?? '';
    return typeof value === 'string' ? value : refuse(key);
  }

  textIfAny(key: Key): ByteString | undefined {
    return this.has(key) ? this.text(key) : undefined;
  }

  /** They must not be changed. */
  bytes(key: Key): Uint8Array {
    return this.has(key) ? (this.revival.blob(this.text(key)) ?? refuse(key)) : NO_BYTES;
  }

  record(key: Key): Saved {
    return new Saved(this.#values[key], this.revival);
  }

  recordIfAny(key: Key): Saved | undefined {
    return this.has(key) ? this.record(key) : undefined;
  }

  object<T>(key: Key, type: Class<T>): T {
    const object = this.has(key) ? this.revival.objectAt(this.int(key)) : refuse(key);
    return Object.prototype.isPrototypeOf.call(type.prototype, object) ? (object as T) : refuse(key);
  }

  objectIfAny<T>(key: Key, type: Class<T>): T | undefined {
    return this.has(key) ? this.object(key, type) : undefined;
  }

  list<T>(key: Key, read: (items: Saved, at: number) => T): T[] {
    const values = this.#values[key] ?? [];
    const items = new Saved(values, this.revival);
    return Array.isArray(values) ? values.map((_, at) => read(items, at)) : refuse(key);
  }

  texts(key: Key): ByteString[] {
    return this.list(key, (items, at) => items.text(at));
  }

  words(key: Key): number[] {
    return this.list(key, (items, at) => items.word(at));
  }

  records(key: Key): Saved[] {
    return this.list(key, (items, at) => items.record(at));
  }

  objects<T>(key: Key, type: Class<T>): T[] {
    return this.list(key, (items, at) => items.object(at, type));
  }

  later(stage: Stage, work: () => void): void {
    this.revival.later(stage, work);
  }
}
