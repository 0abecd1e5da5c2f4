import { type ByteString, byteStringToText, fromByteString, textToByteString, toByteString } from '../../base/bytes.ts';
import { CallQueue } from '../../base/call-queue.ts';
import * as is from '../../base/checks.ts';
import { O_APPEND, O_CREAT, O_EXCL, O_RDWR, O_TRUNC, O_WRONLY } from '../../base/constants.ts';
import { type Data, isLong, ownInSteps } from '../../base/data.ts';
import { describeErrno } from '../../base/errno.ts';
import { invalid, SandboxError } from '../../base/errors.ts';
import { atOnce, inSlices, mapInSteps, type Steps, textIfExact } from '../../base/slices.ts';
import { USERS } from '../../fs/credentials.ts';
import { type Timestamp, timestampAt } from '../../fs/inode.ts';
import type { Routine } from '../../kernel/process/task.ts';
import type { FileOperation } from '../../worker/file-calls.ts';
import type { FileFailure, FileOperations, Listed } from '../../worker/file-operations.ts';
import type { Context } from '../context.ts';
import { codecFor, type Encoding } from './encodings.ts';
import { fileOptions } from './file-options.ts';
import { Dirent, Stats } from './file-types.ts';
import { asTree, keyFor, type Tree } from './tree.ts';

/** Bytes name a file whose name is not UTF-8. */
export type Path = string | Uint8Array;
/** A number counts seconds, as in Node. */
export type Time = Date | number | string;
export type WriteOptions = Encoding | { encoding?: Encoding | null; mode?: number | string; flag?: string };
type Contents = Record<string, string | Uint8Array | null>;
type AsText = 'utf8' | { encoding?: 'utf8' };
type Result<Name extends FileOperation> = ReturnType<FileOperations[Name]> extends Routine<infer Value> ? Value : never;

const COPYFILE_EXCL = 1;
const WRITE_FLAGS: Readonly<Record<string, number>> = {
  w: O_WRONLY | O_CREAT | O_TRUNC,
  wx: O_WRONLY | O_CREAT | O_TRUNC | O_EXCL,
  a: O_WRONLY | O_CREAT | O_APPEND,
  ax: O_WRONLY | O_CREAT | O_APPEND | O_EXCL,
  'r+': O_RDWR,
};

function toPath(path: Path): ByteString {
  const bytes = path instanceof Uint8Array ? toByteString(path) : path;
  is.check('a path', bytes, is.text);
  return path instanceof Uint8Array ? bytes : textToByteString(bytes);
}

function toMode(mode: number | string): number {
  const bits = typeof mode === 'string' ? Number(`0o${mode}`) : mode;
  if (Number.isInteger(bits) && bits >= 0) return bits;
  throw invalid(`the mode ${mode} is neither a whole number nor octal digits`);
}

function toTimestamp(time: Time): Timestamp {
  const milliseconds = time instanceof Date ? time.getTime() : Number(time) * 1000;
  if (Number.isFinite(milliseconds)) return timestampAt(milliseconds);
  throw invalid(`the time ${time} is neither a Date nor a number of seconds`);
}

function nodeError({ errno, syscall, path: bytes }: FileFailure, destination: ByteString | undefined): Error {
  const { code, message } = describeErrno(errno);
  const path = byteStringToText(bytes);
  const dest = destination === undefined || destination === bytes ? undefined : byteStringToText(destination);
  const text = `${code}: ${message[0].toLowerCase()}${message.slice(1)}, ${syscall} '${path}'${dest ? ` -> '${dest}'` : ''}`;
  return Object.assign(new Error(text), { code, errno, syscall, path }, dest && { dest });
}

function* asJson(contents: Result<'contents'>): Steps<Contents> {
  const json: Contents = {};
  for (const [at, bytes] of contents) {
    if (bytes !== undefined) json[yield* keyFor(at)] = bytes && ((yield* textIfExact(bytes)) ?? bytes);
  }
  return json;
}

/** These answer even while a store is failing, so that a user can find what to delete. */
const READING: ReadonlySet<FileOperation> = new Set([
  'access',
  'contents',
  'read',
  'readdir',
  'readFile',
  'readlink',
  'realpath',
  'stat',
]);

/** With a `pid`, /dev/stdin and /dev/fd/N mean that process's. */
type FilePlace = Pick<Context, 'link' | 'cwd'> & { readonly pid?: number };

const ofProcess = (path: ByteString, pid: number): ByteString =>
  path.replace(/^\/dev\/stdin$/, '/dev/fd/0').replace(/^\/dev\/fd\//, `/proc/${pid}/fd/`);

/** A sandbox's files, with the names and error codes of `node:fs/promises`. It has the rights of `user`. */
export class SandboxFiles {
  readonly #context: FilePlace;
  /** Calls wait here behind long data that is being copied, and so keep their order. */
  readonly #copying = new CallQueue(1);

  constructor(context: FilePlace) {
    this.#context = context;
  }

  readFile(path: Path, options?: { encoding?: null } | null): Promise<Uint8Array>;
  readFile(path: Path, options: Encoding | { encoding: Encoding }): Promise<string>;
  async readFile(path: Path, options?: Encoding | { encoding?: Encoding | null } | null): Promise<Uint8Array | string> {
    const { encoding } = fileOptions<{ encoding?: Encoding | null }>('readFile', options);
    const codec = encoding ? codecFor(encoding) : undefined;
    const bytes = await this.#call('readFile', toPath(path));
    return codec ? this.#inSlices(codec.decode(bytes)) : bytes;
  }

  /** A part of a file: `length` bytes from `position`, or fewer at its end. */
  async read(path: Path, position: number, length: number): Promise<Uint8Array> {
    const rule: is.Rule = [
      'a whole number, zero or more',
      (value) => Number.isSafeInteger(value) && (value as number) >= 0,
    ];
    is.check('the position', position, rule);
    is.check('the length', length, rule);
    return this.#call('read', toPath(path), position, length);
  }

  writeFile(path: Path, data: Data, options?: WriteOptions): Promise<void> {
    return this.#write(path, data, 'w', options);
  }

  appendFile(path: Path, data: Data, options?: WriteOptions): Promise<void> {
    return this.#write(path, data, 'a', options);
  }

  async mkdir(
    path: Path,
    options: number | { recursive?: boolean; mode?: number | string } = {},
  ): Promise<string | undefined> {
    const { recursive = false, mode = 0o777 } =
      typeof options === 'number' ? { mode: options } : fileOptions('mkdir', options);
    const first = await this.#call('mkdir', toPath(path), toMode(mode), recursive);
    return first && byteStringToText(first);
  }

  async mkdtemp(prefix: Path, options?: AsText): Promise<string> {
    fileOptions('mkdtemp', options);
    return byteStringToText(await this.#call('mkdtemp', toPath(prefix)));
  }

  readdir(path: Path, options: { withFileTypes: true; recursive?: boolean }): Promise<Dirent[]>;
  readdir(path: Path, options: 'buffer' | { encoding: 'buffer'; recursive?: boolean }): Promise<Uint8Array[]>;
  readdir(path: Path, options?: 'utf8' | { withFileTypes?: false; recursive?: boolean }): Promise<string[]>;
  async readdir(
    path: Path,
    given: string | { withFileTypes?: boolean; encoding?: string; recursive?: boolean } = {},
  ): Promise<unknown[]> {
    const options = fileOptions('readdir', given);
    if (options.withFileTypes && options.encoding === 'buffer') throw invalid('withFileTypes gives names only as text');
    const folder = toPath(path);
    const entryOf = ({ path: member, type }: Listed): unknown => {
      if (!options.withFileTypes)
        return options.encoding === 'buffer' ? fromByteString(member) : byteStringToText(member);
      const slash = member.lastIndexOf('/');
      const parent = slash < 0 ? folder : `${folder.replace(/\/$/, '')}/${member.slice(0, slash)}`;
      return new Dirent(byteStringToText(member.slice(slash + 1)), byteStringToText(parent), type);
    };
    return this.#inSlices(mapInSteps(await this.#call('readdir', folder, options.recursive ?? false), entryOf));
  }

  async stat(path: Path, options?: { bigint?: false }): Promise<Stats> {
    fileOptions('stat', options);
    return new Stats(await this.#call('stat', toPath(path), true));
  }

  async lstat(path: Path, options?: { bigint?: false }): Promise<Stats> {
    fileOptions('stat', options);
    return new Stats(await this.#call('stat', toPath(path), false));
  }

  async access(path: Path, mode = 0): Promise<void> {
    await this.#call('access', toPath(path), mode);
  }

  async rm(path: Path, options?: { recursive?: boolean; force?: boolean }): Promise<void> {
    const { recursive = false, force = false } = fileOptions('rm', options);
    await this.#call('rm', toPath(path), recursive, force);
  }

  async rmdir(path: Path, options?: { recursive?: false }): Promise<void> {
    fileOptions('rmdir', options);
    await this.#call('unlink', toPath(path), true);
  }

  async unlink(path: Path): Promise<void> {
    await this.#call('unlink', toPath(path), false);
  }

  async rename(from: Path, to: Path): Promise<void> {
    await this.#call('rename', toPath(from), toPath(to));
  }

  async copyFile(from: Path, to: Path, mode = 0): Promise<void> {
    await this.#call('copyFile', toPath(from), toPath(to), (mode & COPYFILE_EXCL) !== 0);
  }

  async cp(
    from: Path,
    to: Path,
    options?: { recursive?: boolean; force?: boolean; errorOnExist?: boolean },
  ): Promise<void> {
    const { recursive = false, force = true, errorOnExist } = fileOptions('cp', options);
    await this.#call('cp', toPath(from), toPath(to), recursive, force ? 'replace' : errorOnExist ? 'fail' : 'keep');
  }

  async link(existing: Path, path: Path): Promise<void> {
    await this.#call('link', toPath(existing), toPath(path));
  }

  async symlink(target: Path, path: Path): Promise<void> {
    await this.#call('symlink', toPath(target), toPath(path));
  }

  async readlink(path: Path, options?: AsText): Promise<string> {
    fileOptions('readlink', options);
    return byteStringToText(await this.#call('readlink', toPath(path)));
  }

  async realpath(path: Path, options?: AsText): Promise<string> {
    fileOptions('realpath', options);
    return byteStringToText(await this.#call('realpath', toPath(path)));
  }

  async chmod(path: Path, mode: number | string): Promise<void> {
    await this.#call('chmod', toPath(path), toMode(mode));
  }

  async utimes(path: Path, atime: Time, mtime: Time): Promise<void> {
    await this.#call('utimes', toPath(path), toTimestamp(atime), toTimestamp(mtime), true);
  }

  async lutimes(path: Path, atime: Time, mtime: Time): Promise<void> {
    await this.#call('utimes', toPath(path), toTimestamp(atime), toTimestamp(mtime), false);
  }

  async truncate(path: Path, size = 0): Promise<void> {
    is.check('the size', size, ['a whole number', Number.isSafeInteger]);
    await this.#call('truncate', toPath(path), Math.max(0, size));
  }

  /**
   * memfs's JSON form, by absolute path: files as text, or as bytes if they are not UTF-8, and empty folders as null. The
   * root leaves out the system's own.
   */
  toJSON(path: Path = '/'): Promise<Contents> {
    const json = this.#asJson(path);
    // JSON.stringify calls this too, as when a logger or React meets a sandbox, and drops the promise.
    json.catch(() => {});
    return json;
  }

  /** A plain object for assertions, with every difference that matters: text, a hash for bytes, modes, owners and links. */
  async tree(path: Path = '.'): Promise<Tree> {
    const top = await this.#call('realpath', toPath(path));
    const ownerId = USERS[this.#context.link.settings.user ?? 'user'].user.real;
    return asTree(await this.#call('contents', top), top, ownerId, (steps) => this.#inSlices(steps));
  }

  async #asJson(path: Path): Promise<Contents> {
    return this.#inSlices(asJson(await this.#call('contents', toPath(path))));
  }

  #inSlices<T>(steps: Steps<T>): T | Promise<T> {
    return inSlices(this.#context.link.pool.platform.loop, steps);
  }

  async #write(path: Path, data: Data, defaultFlag: string, given: WriteOptions = {}): Promise<void> {
    is.check('the data', data, is.data);
    const {
      encoding,
      mode = 0o666,
      flag = defaultFlag,
    } = fileOptions<Exclude<WriteOptions, string>>('writeFile', given);
    if (!Object.hasOwn(WRITE_FLAGS, flag))
      throw invalid(`there is no flag ${flag}; there are ${Object.keys(WRITE_FLAGS).join(', ')}`);
    const [name, flags, permissions] = [toPath(path), WRITE_FLAGS[flag], toMode(mode)];
    const steps = typeof data === 'string' && encoding ? codecFor(encoding).encode(data) : ownInSteps(data);
    if (!isLong(data)) {
      await this.#call('writeFile', name, atOnce(steps), flags, permissions);
      return;
    }
    await this.#copying.run(undefined, async () => {
      await this.#send('writeFile', name, await this.#inSlices(steps), flags, permissions);
    });
  }

  #call<Name extends FileOperation>(name: Name, ...args: Parameters<FileOperations[Name]>): Promise<Result<Name>> {
    const send = (): Promise<Result<Name>> => this.#send(name, ...args);
    return this.#copying.running === 0 ? send() : this.#copying.run(undefined, send);
  }

  async #send<Name extends FileOperation>(
    name: Name,
    ...args: Parameters<FileOperations[Name]>
  ): Promise<Result<Name>> {
    const { link, cwd, pid } = this.#context;
    if (pid && name !== 'symlink') args[0] = ofProcess(args[0], pid);
    const paths = (args as unknown[]).filter((arg) => typeof arg === 'string');
    const transfer = args[1] instanceof Uint8Array ? [args[1].buffer] : undefined;
    const { mark } = link.saves;
    const failure = (): SandboxError | undefined =>
      link.saves.store?.isBehind && READING.has(name) ? undefined : link.saves.failureSince(mark);
    const outcome = await link.request(
      'files',
      [paths.every((path) => path.startsWith('/')) ? undefined : cwd, name, args],
      transfer,
    );
    if ('failure' in outcome) throw failure() ?? nodeError(outcome.failure, paths[1]);
    for (let { more } = outcome; more !== undefined; ) {
      const batch = await link.request('moreRows', [more]);
      if (!batch) throw new SandboxError('CRASHED', "the sandbox's worker was lost");
      (outcome.value as unknown[]).push(...(batch.value as unknown[]));
      more = batch.more;
    }
    const unsaved = failure();
    if (unsaved) throw unsaved;
    return outcome.value as Result<Name>;
  }
}
