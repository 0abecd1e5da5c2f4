/** A cache that keeps the entries that were used last. */
export class Recent<Key, Value> {
  /** The most recently used last. */
  readonly entries = new Map<Key, Value>();

  constructor(readonly capacity: number) {}

  /** The entry of that key, which is made if there is none. */
  use(key: Key, make: () => Value): Value {
    const { entries } = this;
    const value = entries.get(key) ?? make();
    entries.delete(key);
    entries.set(key, value);
    if (entries.size > this.capacity) entries.delete(entries.keys().next().value as Key);
    return value;
  }
}
