import type { StorageChange, StorageName } from '../messages.ts';
import type { Link } from './link.ts';

/** A Storage, whose items are also its properties. */
export function relayedStorage(link: Link, name: StorageName): Storage {
  const { values } = link.storage[name];
  const change = (...what: StorageChange): true => {
    if (link.store(name, what)) return true;
    throw new DOMException(`${name} has no room for ${what[0]}`, 'QuotaExceededError');
  };
  const members = {
    get length(): number {
      return values.size;
    },
    key: (index: number): string | null => [...values.keys()][index] ?? null,
    getItem: (key: unknown): string | null => values.get(String(key)) ?? null,
    setItem: (key: unknown, value: unknown): void => void change(String(key), String(value)),
    removeItem: (key: unknown): void => void change(String(key), null),
    clear: (): void => void change(null, null),
  };
  const isItem = (key: string | symbol): key is string => values.has(key as string) && !(key in members);
  return new Proxy(Object.create(Object.setPrototypeOf(members, Storage.prototype)), {
    get: (target, key): unknown => (isItem(key) ? values.get(key) : target[key]),
    set: (target, key, value): boolean =>
      typeof key === 'string' ? change(key, String(value)) : Reflect.set(target, key, value),
    has: (target, key): boolean => isItem(key) || key in target,
    deleteProperty: (_, key): boolean => !isItem(key) || change(key, null),
    ownKeys: (): string[] => [...values.keys()],
    getOwnPropertyDescriptor: (_, key): PropertyDescriptor | undefined =>
      isItem(key) ? { value: values.get(key), writable: true, enumerable: true, configurable: true } : undefined,
  });
}
