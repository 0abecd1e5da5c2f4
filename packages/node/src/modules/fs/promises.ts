import { on } from 'node:events';
import { promisify } from 'node:util';
import { abortError } from '../../core/errors.ts';
import { callBackLater } from '../../core/loop.ts';
import { type Options, type PathLike, toOptions } from '../../fs/arguments.ts';

const fs: Loose = require('node:fs');
const operations: Record<string, Callback> = { ...require('../../fs/files.ts'), ...require('../../fs/folders.ts') };

const ON_PATHS =
  `access appendFile chmod chown copyFile cp lchown link lstat lutimes mkdir mkdtemp opendir readFile readdir readlink
  realpath rename rm rmdir stat statfs symlink truncate unlink utimes`.split(/\s+/);
/** A FileHandle's methods, and the operation behind each. */
const ON_HANDLES = {
  appendFile: 'appendFile',
  readFile: 'readFile',
  chmod: 'fchmod',
  chown: 'fchown',
  datasync: 'fdatasync',
  sync: 'fsync',
  stat: 'fstat',
  truncate: 'ftruncate',
  utimes: 'futimes',
};

function perform(name: string, first: unknown, ...args: Loose[]): Promise<Loose> {
  return new Promise((resolve: Callback, reject: Callback): void => {
    if (args.at(-1)?.signal?.aborted) throw abortError(args.at(-1).signal);
    const settle = (error: Error | null, value: unknown): unknown => (error ? reject(error) : resolve(value));
    callBackLater(settle, (): unknown => operations[name](first instanceof FileHandle ? first.fd : first, ...args));
  });
}

async function writeFile(file: unknown, data: Loose, options?: Options): Promise<void> {
  const isSequence =
    typeof data === 'object' && !ArrayBuffer.isView(data) && (data?.[Symbol.asyncIterator] ?? data?.[Symbol.iterator]);
  return perform(
    'writeFile',
    file,
    isSequence ? await require('node:stream/consumers').buffer(data) : data,
    toOptions(options),
  );
}

class FileHandle {
  constructor(public fd: number) {}

  async close(): Promise<void> {
    const { fd } = this;
    this.fd = -1;
    if (fd >= 0) await perform('close', fd);
  }

  writeFile(data: unknown, options?: Options): Promise<void> {
    return writeFile(this, data, options);
  }

  createReadStream(options?: Options): Loose {
    return this.#handOver(fs.createReadStream(null, { ...options, fd: this.fd }));
  }

  createWriteStream(options?: Options): Loose {
    return this.#handOver(fs.createWriteStream(null, { ...options, fd: this.fd }));
  }

  readLines(options?: Options): unknown {
    return require('node:readline').createInterface({ input: this.createReadStream(options) });
  }

  /** The stream closes the descriptor, which must not be closed twice. */
  #handOver(stream: Loose): Loose {
    stream._destroy = (error: Error | null, done: Callback): unknown =>
      this.close().then((): unknown => done(error), done);
    return stream;
  }
}

const methods: Loose = FileHandle.prototype;
methods[Symbol.asyncDispose] = methods.close;
for (const [method, name] of Object.entries(ON_HANDLES)) {
  methods[method] = function onHandle(...args: unknown[]): Promise<unknown> {
    return perform(name, this, ...args);
  };
}
for (const name of ['read', 'write', 'readv', 'writev']) {
  methods[name] = function transfer(...args: unknown[]): Promise<unknown> {
    return (promisify(fs[name]) as Loose)(this.fd, ...args);
  };
}

const promises: Loose = {
  constants: fs.constants,
  writeFile,
  open: async (path: PathLike, ...args: unknown[]): Promise<FileHandle> =>
    new FileHandle(await perform('open', path, ...args)),
  async *watch(path: PathLike, options?: Options): AsyncGenerator<object> {
    const watcher = fs.watch(path, options);
    try {
      for await (const [eventType, filename] of on(watcher, 'change', options)) yield { eventType, filename };
    } finally {
      watcher.close();
    }
  },
};
for (const name of ON_PATHS)
  promises[name] = (first: unknown, ...args: unknown[]): Promise<unknown> => perform(name, first, ...args);

export default promises;
