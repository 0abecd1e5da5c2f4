import type { ByteString } from '../../base/bytes.ts';
import { type HostEntry, isWithin } from '../../fs/mounted.ts';

type Shown = Pick<HostEntry, 'mode' | 'mtime' | 'ctime'>;

const timesOf = ({ mtime, ctime }: Shown): string => `${mtime.sec}.${mtime.nsec} ${ctime.sec}.${ctime.nsec}`;

/**
 * Attributes that the sandbox has set and the host cannot hold: a directory handle's modes, nanoseconds, and the times
 * of a virtual clock. Each shows for as long as the host's own stays as it was then.
 */
export class Remembered {
  readonly #byPath = new Map<ByteString, { readonly host: HostEntry; readonly shown: Shown }>();

  applyTo(path: ByteString, entry: HostEntry): HostEntry {
    const { host, shown } = this.#byPath.get(path) ?? {};
    if (!host || !shown || host.id !== entry.id) return entry;
    const { mtime, ctime } = host.size === entry.size && timesOf(host) === timesOf(entry) ? shown : entry;
    return { ...entry, mode: host.mode === entry.mode ? shown.mode : entry.mode, mtime, ctime };
  }

  /** `host` is what the host has after a change. What `wanted` leaves out is the host's, but for a mode set before. */
  set(path: ByteString, host: HostEntry, wanted: Partial<Shown>): HostEntry {
    const { mode = this.applyTo(path, host).mode, mtime = host.mtime, ctime = host.ctime } = wanted;
    const shown = { mode, mtime, ctime };
    if (mode === host.mode && timesOf(shown) === timesOf(host)) this.#byPath.delete(path);
    else this.#byPath.set(path, { host, shown });
    return { ...host, ...shown };
  }

  removed(path: ByteString): void {
    this.#byPath.delete(path);
  }

  /** For the members of a folder. */
  moved(from: ByteString, to: ByteString): void {
    for (const [path, attributes] of [...this.#byPath])
      if (isWithin(path, from) && this.#byPath.delete(path)) this.#byPath.set(to + path.slice(from.length), attributes);
  }
}
