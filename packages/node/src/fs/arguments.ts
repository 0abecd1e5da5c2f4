import { O_APPEND, O_CREAT, O_EXCL, O_RDWR, O_TRUNC, O_WRONLY } from 'unenv/node/internal/fs/constants';
import { invalidType, nodeError, unsupported } from '../core/errors.ts';

export type PathLike = string | Uint8Array | URL;
export type Options = Loose;

function invalid(name: string, problem: string, value: unknown): Error {
  return nodeError(
    'ERR_INVALID_ARG_VALUE',
    `The argument '${name}' ${problem}. Received ${JSON.stringify(value)}`,
    TypeError,
  );
}

export function toPath(given: Loose, name: string = 'path'): string {
  let path = given;
  if (given instanceof Uint8Array) {
    path = native.decodeUtf8(given);
    if (path.includes('\ufffd') && !Buffer.from(path).equals(given)) throw unsupported('A path that is not UTF-8');
  } else if (given?.href && given.protocol) path = require('node:url').fileURLToPath(given);
  if (typeof path !== 'string') throw invalidType(name, 'of type string or an instance of Buffer or URL', given);
  if (path.includes('\0')) throw invalid(name, 'must be a string, Uint8Array, or URL without null bytes', path);
  return path;
}

export function toFd(fd: unknown): number {
  if (!Number.isInteger(fd)) throw invalidType('fd', 'of type number', fd);
  return fd as number;
}

export function toMode(mode: number | string | null | undefined, fallback?: number): number {
  const number = typeof mode === 'string' ? Number.parseInt(mode, 8) : (mode ?? fallback);
  if (!Number.isInteger(number)) throw invalidType('mode', 'of type number', mode);
  return number as number;
}

export function toFlags(flags: number | string): number {
  if (typeof flags === 'number') return flags;
  if (!/^(rs?|sr|[wa]x?|x[wa]|as|sa)\+?$/.test(flags)) throw invalid('flags', 'is invalid', flags);
  const access = flags.includes('+') ? O_RDWR : flags.includes('r') ? 0 : O_WRONLY;
  const creation = flags.includes('w') ? O_CREAT | O_TRUNC : flags.includes('a') ? O_CREAT | O_APPEND : 0;
  return access | creation | (flags.includes('x') ? O_EXCL : 0);
}

/** A string stands for the encoding. */
export function toOptions(options: Options): Options {
  return typeof options === 'string' ? { encoding: options } : (options ?? {});
}

/** Access and modification times, as two `struct timespec`. */
export function toTimes(...times: (Date | number | string)[]): BigInt64Array {
  const parts = times.flatMap((time: Date | number | string): bigint[] => {
    const microseconds = Math.round(time instanceof Date ? time.getTime() * 1e3 : Number(time) * 1e6);
    if (!Number.isFinite(microseconds)) throw invalidType('time', 'an instance of Date or a time in seconds', time);
    const seconds = Math.floor(microseconds / 1e6);
    return [BigInt(seconds), BigInt((microseconds - seconds * 1e6) * 1e3)];
  });
  return BigInt64Array.from(parts);
}

/** A name or a path in the encoding that was asked for. */
export function encodeName(name: string, options: Options): Loose {
  const { encoding } = toOptions(options);
  if (!encoding || /^utf-?8$/i.test(encoding)) return name;
  return encoding === 'buffer' ? Buffer.from(name) : Buffer.from(name).toString(encoding);
}
