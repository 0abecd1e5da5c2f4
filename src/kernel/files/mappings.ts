import type { OpenFile } from './open-file.ts';

/** Whoever has mapped a file. `attention` is set when one of its mappings goes stale. */
export interface Mapper {
  attention: boolean;
}

/** A part of a file of which a program keeps a copy at `address`. */
export interface Mapping {
  readonly file: OpenFile;
  readonly address: number;
  readonly offset: number;
  readonly size: number;
  /** The bytes that are out of date, counted from `offset`. */
  staleFrom: number;
  staleTo: number;
}

const NONE: ReadonlyMap<number, Mapping> = new Map();

/** Shared mappings. No memory is shared, so each is a copy, and this knows what of it must be read again. */
export class Mappings {
  readonly #byMapper = new Map<Mapper, Map<number, Mapping>>();
  readonly #byInode = new Map<number, Map<Mapping, Mapper>>();

  constructor(readonly services: { readonly watches?: { closing(file: OpenFile): void } }) {}

  /** By address. */
  of(mapper: Mapper): ReadonlyMap<number, Mapping> {
    return this.#byMapper.get(mapper) ?? NONE;
  }

  add(mapper: Mapper, original: Mapping): void {
    const mapping = { ...original, file: original.file.retain() };
    const { identity } = mapping.file.inode;
    this.remove(mapper, mapping.address);
    this.#byMapper.set(mapper, (this.#byMapper.get(mapper) ?? new Map()).set(mapping.address, mapping));
    this.#byInode.set(identity, (this.#byInode.get(identity) ?? new Map()).set(mapping, mapper));
  }

  remove(mapper: Mapper, address: number): void {
    const own = this.#byMapper.get(mapper);
    const mapping = own?.get(address);
    if (!own || !mapping) return;
    const { identity } = mapping.file.inode;
    const others = this.#byInode.get(identity);
    if (own.delete(address) && own.size === 0) this.#byMapper.delete(mapper);
    if (others?.delete(mapping) && others.size === 0) this.#byInode.delete(identity);
    if (mapping.file.isOnLastReference) this.services.watches?.closing(mapping.file);
    mapping.file.release();
  }

  removeAll(mapper: Mapper): void {
    for (const address of this.of(mapper).keys()) this.remove(mapper, address);
  }

  /** The bytes of a file between two offsets have changed. */
  changed(file: OpenFile, start: number, end: number): void {
    for (const [mapping, mapper] of this.#byInode.get(file.inode.identity) ?? []) {
      const [from, to] = [Math.max(0, start - mapping.offset), Math.min(mapping.size, end - mapping.offset)];
      if (from >= to) continue;
      mapping.staleFrom = isStale(mapping) ? Math.min(mapping.staleFrom, from) : from;
      mapping.staleTo = Math.max(mapping.staleTo, to);
      mapper.attention = true;
    }
  }

  firstStale(mapper: Mapper): Mapping | undefined {
    for (const mapping of this.of(mapper).values()) if (isStale(mapping)) return mapping;
    return undefined;
  }
}

const isStale = ({ staleTo }: Mapping): boolean => staleTo > 0;

/** That many of its stale bytes have been read again. */
export function advance(mapping: Mapping, count: number): void {
  mapping.staleFrom += count;
  if (mapping.staleFrom >= mapping.staleTo) mapping.staleFrom = mapping.staleTo = 0;
}
