import * as constants from 'unenv/node/internal/fs/constants';
import { requireFunction } from '../core/errors.ts';
import { defineLazy } from '../core/lazy.ts';
import { callBackLater, complete } from '../core/loop.ts';
import { type PathLike, toPath } from '../fs/arguments.ts';
import { Dirent, Stats } from '../fs/stats.ts';

const PROMISIFY = Symbol.for('nodejs.util.promisify.custom');
const DEFAULT_READ_BYTES = 16384;

const operations: Record<string, Callback> = { ...require('../fs/files.ts'), ...require('../fs/folders.ts') };
const { F_OK, R_OK, W_OK, X_OK } = constants;
const fs: Loose = { constants: { ...constants }, F_OK, R_OK, W_OK, X_OK, Stats, Dirent };

for (const [name, operation] of Object.entries(operations)) {
  fs[`${name}Sync`] = operation;
  fs[name] = (...args: unknown[]): void =>
    callBackLater(requireFunction(args.pop(), 'cb'), (): unknown => operation(...args));
}

/** These hand their buffer back, after the count. */
for (const [name, count, data] of [
  ['read', 'bytesRead', 'buffer'],
  ['write', 'bytesWritten', 'buffer'],
  ['readv', 'bytesRead', 'buffers'],
  ['writev', 'bytesWritten', 'buffers'],
]) {
  const plain = fs[name];
  fs[name] = (fd: number, ...args: Loose[]): void => {
    const callback = requireFunction(args.pop(), 'cb');
    if (name === 'read' && !ArrayBuffer.isView(args[0]))
      args.unshift(args[0]?.buffer ?? Buffer.alloc(DEFAULT_READ_BYTES));
    plain(fd, ...args, (error: Error | null, done: number = 0): unknown => callback(error, done, args[0]));
  };
  fs[name][PROMISIFY] = (...args: unknown[]): Promise<object> =>
    new Promise((resolve: Callback, reject: Callback): void =>
      fs[name](...args, (error: Error | null, done: number, given: unknown): unknown =>
        error ? reject(error) : resolve({ __proto__: null, [count]: done, [data]: given }),
      ),
    );
}

function existsSync(path: PathLike): boolean {
  try {
    return native.sys.access(toPath(path), F_OK) === 0;
  } catch {
    return false;
  }
}

function exists(path: PathLike, callback: Callback): void {
  const found = existsSync(path);
  complete((): unknown => callback(found));
}

function rethrow(error: Error | null): void {
  if (error) throw error;
}

Object.assign(fs, {
  existsSync,
  exists: Object.assign(exists, { [PROMISIFY]: async (path: PathLike): Promise<boolean> => existsSync(path) }),
  close: (fd: number, callback: Callback = rethrow): void =>
    callBackLater(callback, (): unknown => operations.close(fd)),
  createReadStream: (...args: unknown[]): unknown => new fs.ReadStream(...args),
  createWriteStream: (...args: unknown[]): unknown => new fs.WriteStream(...args),
});
for (const name of ['realpath', 'realpathSync']) fs[name].native = fs[name];
for (const name of ['watch', 'watchFile', 'unwatchFile'])
  fs[name] = (...args: unknown[]): unknown => require('../fs/watch.ts')[name](...args);
for (const name of ['ReadStream', 'WriteStream'])
  defineLazy(fs, name, (): unknown => require('../fs/streams.ts')[name]);
defineLazy(fs, 'promises', (): unknown => require('node:fs/promises'));

export default fs;
