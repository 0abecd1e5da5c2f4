import { OpenFile } from '../files/open-file.ts';
import type { Kernel } from '../kernel.ts';
import type { Process } from '../process/process.ts';
import type { Routine } from '../process/task.ts';
import { type Class, check, type Fields, type Revival, Saved, type Stage } from './saved.ts';

/** How the objects of one class are saved, and made again. By default they have the methods `save` and `revive`. */
export interface Kind<T extends object = object, Fetched = unknown> {
  readonly type: Class<T>;
  /** Gets what has to come from the host, before any object is revived. It may refer to the kinds listed before. */
  fetch?(saved: Saved, agent: Process): Routine<Fetched>;
  /** What it refers to is made first, but not yet revived. */
  make(saved: Saved, kernel: Kernel, fetched: Fetched): object;
  save?(object: T, kernel: Kernel): Fields;
  revive?(object: T, saved: Saved, kernel: Kernel): void;
}

/** By the names that saved graphs have for them. */
export type Kinds = Readonly<Record<string, Kind>>;

/** Kinds as a graph looks them up. */
export class KindTable {
  readonly byName: ReadonlyMap<string, Kind>;
  readonly names: ReadonlyMap<object, string>;
  /** The names of those that have `fetch`, in order. */
  readonly fetching: readonly string[];

  constructor(kinds: Kinds) {
    const entries = Object.entries(kinds);
    this.byName = new Map(entries);
    this.names = new Map(entries.map(([name, { type }]) => [type.prototype, name]));
    this.fetching = entries.filter(([, { fetch }]) => fetch).map(([name]) => name);
  }
}

export const kind = <T extends object, Fetched>(definition: Kind<T, Fetched>): Kind => definition;

/** Objects as JSON, in which each refers to others by their position, and to bytes by their name. */
export interface Graph {
  /** The first is the root. Each other begins with the name of its kind. */
  readonly objects: readonly (readonly [kind: string, fields: unknown])[];
  readonly blobs: Map<string, Uint8Array>;
}

interface Savable {
  save(): Fields;
  revive?(saved: Saved, kernel: Kernel): void;
}

/** Saves all that `root` leads to. It throws for an object of no kind, so that nothing is silently left out. */
export function saveGraph(root: Fields, { byName, names }: KindTable, kernel: Kernel): Graph {
  const positions = new Map<object, number>([[root, 0]]);
  const objects: [string, unknown][] = [];
  const blobs = new Map<string, Uint8Array>();
  let owner = '';
  let blobCount = 0;

  function encode(value: unknown): unknown {
    if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value))) return String(value);
    if (typeof value !== 'function' && (typeof value !== 'object' || value === null)) return value;
    const prototype = Object.getPrototypeOf(value);
    if (prototype === Object.prototype) return encodeRecord(value as Fields);
    if (prototype === Array.prototype) return (value as unknown[]).map(encode);
    if (value instanceof Uint8Array) {
      const name = `${owner}.${blobCount++}`;
      blobs.set(name, value);
      return name;
    }
    if (!positions.has(value)) positions.set(value, positions.size);
    return positions.get(value);
  }

  function encodeRecord(fields: Fields): unknown {
    const record: Record<string, unknown> = {};
    for (const key in fields) {
      const member = fields[key];
      // Most need no encoding, and calls are slow until V8 has compiled this.
      if (typeof member === 'string' || Number.isFinite(member)) record[key] = member;
      else if (member !== undefined && member !== false) record[key] = encode(member);
    }
    return record;
  }

  for (const [object, position] of positions) {
    const name = position === 0 ? '' : names.get(Object.getPrototypeOf(object));
    if (name === undefined) throw new Error(`an object of the class ${object.constructor.name} cannot be saved`);
    const fields = name === '' ? root : (byName.get(name)?.save?.(object, kernel) ?? (object as Savable).save());
    // A process's memory keeps its name from one moment to the next, so that it can be stored as differences.
    owner = fields.pid === undefined ? String(position) : `${name} ${fields.pid}`;
    blobCount = 0;
    objects.push([name, encodeRecord(fields)]);
  }
  return { objects, blobs };
}

/** Makes a graph's objects again, in a kernel that has none. After any failure, that kernel must be closed. */
export class GraphReader implements Revival {
  readonly #made = new Map<number, object>();
  readonly #making = new Set<number>();
  readonly #taken = new Set<string>();
  readonly #fetched = new Map<number, unknown>();
  readonly #work: Record<Stage, (() => void)[]> = { linked: [], asleep: [], running: [] };

  constructor(
    readonly graph: Graph,
    readonly kinds: KindTable,
    readonly kernel: Kernel,
  ) {}

  *fetch(agent: Process): Routine {
    const { objects } = this.graph;
    for (const name of this.kinds.fetching)
      for (let position = 0; position < objects.length; position++) {
        const fetch = objects[position]?.[0] === name && this.#kindAt(position).fetch;
        if (fetch) this.#fetched.set(position, yield* fetch(this.#fieldsAt(position), agent));
      }
  }

  /** Does all but the last stage. `reviveRoot` comes first, and may choose the order in which objects are made. */
  revive(reviveRoot: (root: Saved) => void): void {
    const { kernel } = this;
    reviveRoot(this.#fieldsAt(0));
    for (let position = 1; position < this.graph.objects.length; position++) this.objectAt(position);
    for (const [position, object] of this.#made) {
      const { revive } = this.#kindAt(position);
      if (revive) revive(object, this.#fieldsAt(position), kernel);
      else (object as Savable).revive?.(this.#fieldsAt(position), kernel);
    }
    this.do('linked');
    // A file that nothing has taken is closed.
    for (const object of this.#made.values()) if (object instanceof OpenFile) object.release();
    this.do('asleep');
  }

  do(stage: Stage): void {
    for (const work of this.#work[stage].splice(0)) work();
  }

  later(stage: Stage, work: () => void): void {
    this.#work[stage].push(work);
  }

  /** Each is given once, or a small forgery could multiply a large one. */
  blob(name: string): Uint8Array | undefined {
    check(!this.#taken.has(name), 'two objects have the same bytes');
    this.#taken.add(name);
    return this.graph.blobs.get(name);
  }

  objectAt(position: number): object {
    let object = this.#made.get(position);
    if (object) return object;
    const { make, fetch } = this.#kindAt(position);
    check(!this.#making.has(position) && (!fetch || this.#fetched.has(position)), 'objects are made of each other');
    this.#making.add(position);
    object = make(this.#fieldsAt(position), this.kernel, this.#fetched.get(position));
    if (object instanceof OpenFile) object.retain();
    this.#made.set(position, object);
    return object;
  }

  #kindAt(position: number): Kind {
    const kind = this.kinds.byName.get(this.graph.objects[position]?.[0]);
    check(kind, 'an object is missing, or of no known kind');
    return kind;
  }

  #fieldsAt(position: number): Saved {
    return new Saved(this.graph.objects[position]?.[1], this);
  }
}
