// The kernel sends no notice of changes, so watching compares listings.

import EventEmitter from 'node:events';
import { basename, join } from 'node:path';
import { requireFunction } from '../core/errors.ts';
import { type Options, type PathLike, toPath } from './arguments.ts';
import { lstat, stat } from './files.ts';
import { readdir } from './folders.ts';

const WATCH_INTERVAL = 100;
const WATCH_FILE_INTERVAL = 5007;
const QUIETLY = { throwIfNoEntry: false };

class Poller extends EventEmitter {
  readonly #timer: NodeJS.Timeout;

  constructor(look: () => void, interval: number, options: Options) {
    super();
    this.#timer = setInterval(look, interval);
    if (options?.persistent === false) this.unref();
    options?.signal?.addEventListener('abort', (): void => this.close());
  }

  close(): void {
    clearInterval(this.#timer);
    process.nextTick((): boolean => this.emit('close'));
  }

  ref(): this {
    this.#timer.ref();
    return this;
  }

  unref(): this {
    this.#timer.unref();
    return this;
  }
}

function versionOf(found: Loose): string {
  return found?.isDirectory() ? `${found.ino}` : `${found?.ino} ${found?.size} ${found?.ctimeMs}`;
}

function listing(path: string, recursive: boolean): Map<string, string> {
  const found = stat(path, QUIETLY);
  if (!found?.isDirectory()) return new Map(found && [[basename(path), versionOf(found)]]);
  return new Map(
    readdir(path, { recursive }).map((name: string): [string, string] => [
      name,
      versionOf(lstat(join(path, name), QUIETLY)),
    ]),
  );
}

export function watch(given: PathLike, options?: Options, listener: Callback = options): Poller {
  const path = toPath(given);
  stat(path);
  let before = listing(path, options?.recursive);
  const look = (): void => {
    const [old, current] = [before, listing(path, options?.recursive)];
    before = current;
    for (const name of new Set([...old.keys(), ...current.keys()])) {
      if (old.get(name) !== current.get(name))
        poller.emit('change', old.has(name) && current.has(name) ? 'change' : 'rename', name);
    }
  };
  const poller = new Poller(look, WATCH_INTERVAL, options);
  return typeof listener === 'function' ? poller.on('change', listener) : poller;
}

const watchedFiles = new Map<string, Poller>();

export function watchFile(given: PathLike, options: Options, listener: Callback = options): Poller {
  const path = toPath(given);
  const statusNow = (): Loose =>
    stat(path, QUIETLY) ??
    Object.assign(stat('/') as object, { ino: 0, mode: 0, size: 0, mtimeMs: 0, ctimeMs: 0, mtime: new Date(0) });
  let before = statusNow();
  const look = (): void => {
    const [old, current] = [before, statusNow()];
    before = current;
    if (old.ctimeMs !== current.ctimeMs || old.size !== current.size) poller.emit('change', current, old);
  };
  const poller = watchedFiles.get(path) ?? new Poller(look, options?.interval ?? WATCH_FILE_INTERVAL, options);
  watchedFiles.set(path, poller);
  return poller.on('change', requireFunction(listener, 'listener'));
}

export function unwatchFile(given: PathLike, listener?: Callback): void {
  const poller = watchedFiles.get(toPath(given));
  if (listener) poller?.off('change', listener);
  if (listener && poller?.listenerCount('change')) return;
  poller?.close();
  watchedFiles.delete(toPath(given));
}
