export type NodeError = Error & { code: string } & Record<string, unknown>;

/** Linux's numbers, with the names and wording that Node gives them. */
const SYSTEM_ERRORS: Readonly<Record<number, string>> = {
  1: 'EPERM: operation not permitted',
  2: 'ENOENT: no such file or directory',
  3: 'ESRCH: no such process',
  4: 'EINTR: interrupted system call',
  5: 'EIO: i/o error',
  6: 'ENXIO: no such device or address',
  7: 'E2BIG: argument list too long',
  8: 'ENOEXEC: exec format error',
  9: 'EBADF: bad file descriptor',
  11: 'EAGAIN: resource temporarily unavailable',
  12: 'ENOMEM: not enough memory',
  13: 'EACCES: permission denied',
  14: 'EFAULT: bad address in system call argument',
  16: 'EBUSY: resource busy or locked',
  17: 'EEXIST: file already exists',
  18: 'EXDEV: cross-device link not permitted',
  19: 'ENODEV: no such device',
  20: 'ENOTDIR: not a directory',
  21: 'EISDIR: illegal operation on a directory',
  22: 'EINVAL: invalid argument',
  23: 'ENFILE: file table overflow',
  24: 'EMFILE: too many open files',
  25: 'ENOTTY: inappropriate ioctl for device',
  27: 'EFBIG: file too large',
  28: 'ENOSPC: no space left on device',
  29: 'ESPIPE: invalid seek',
  30: 'EROFS: read-only file system',
  31: 'EMLINK: too many links',
  32: 'EPIPE: broken pipe',
  34: 'ERANGE: result too large',
  36: 'ENAMETOOLONG: name too long',
  38: 'ENOSYS: function not implemented',
  39: 'ENOTEMPTY: directory not empty',
  40: 'ELOOP: too many symbolic links encountered',
  88: 'ENOTSOCK: socket operation on non-socket',
  95: 'ENOTSUP: operation not supported on socket',
  97: 'EAFNOSUPPORT: address family not supported',
  98: 'EADDRINUSE: address already in use',
  99: 'EADDRNOTAVAIL: address not available',
  101: 'ENETUNREACH: network is unreachable',
  103: 'ECONNABORTED: software caused connection abort',
  104: 'ECONNRESET: connection reset by peer',
  105: 'ENOBUFS: no buffer space available',
  107: 'ENOTCONN: socket is not connected',
  110: 'ETIMEDOUT: connection timed out',
  111: 'ECONNREFUSED: connection refused',
  113: 'EHOSTUNREACH: host is unreachable',
};

/** Negated, as calls return them. */
export const Errno = {
  ENOENT: -2,
  EINTR: -4,
  ENOEXEC: -8,
  EAGAIN: -11,
  EACCES: -13,
  EEXIST: -17,
  ENOTDIR: -20,
  ENOBUFS: -105,
  ETIMEDOUT: -110,
  EINPROGRESS: -115,
} as const;

export function describeErrno(errno: number): string {
  return SYSTEM_ERRORS[-errno] ?? 'UNKNOWN: unknown error';
}

export function errnoName(errno: number): string {
  return describeErrno(errno).split(':')[0];
}

export function nodeError(code: string, message: string, kind: ErrorConstructor = Error): NodeError {
  return Object.assign(new kind(message), { code }) as NodeError;
}

/** In the words of `fs`. */
export function fileError(errno: number, syscall: string, path?: string, dest?: string): NodeError {
  const paths = (path === undefined ? '' : ` '${path}'`) + (dest === undefined ? '' : ` -> '${dest}'`);
  const error = new Error(`${describeErrno(errno)}, ${syscall}${paths}`);
  const details = { errno, code: errnoName(errno), syscall };
  return Object.assign(error, details, path !== undefined && { path }, dest !== undefined && { dest }) as Loose;
}

/** In the words of `net` and `child_process`. */
export function callError(errno: number, syscall: string, subject: string = ''): NodeError {
  const code = errnoName(errno);
  return Object.assign(new Error(`${syscall} ${code} ${subject}`.trim()), { errno, code, syscall }) as Loose;
}

export function check(result: number, syscall: string, path?: string, dest?: string): number {
  if (result < 0) throw fileError(result, syscall, path, dest);
  return result;
}

export function invalidType(name: string, expected: string, value: unknown): NodeError {
  const shown = (): string => (require('node:util') as typeof import('node:util')).inspect(value);
  const received =
    value == null
      ? value
      : typeof value === 'object'
        ? `an instance of ${value.constructor?.name}`
        : `type ${typeof value} (${shown()})`;
  return nodeError(
    'ERR_INVALID_ARG_TYPE',
    `The "${name}" argument must be ${expected}. Received ${received}`,
    TypeError,
  );
}

export function requireFunction(value: unknown, name: string = 'callback'): Callback {
  if (typeof value !== 'function') throw invalidType(name, 'of type function', value);
  return value as Callback;
}

export function abortError(signal?: AbortSignal): NodeError {
  return Object.assign(nodeError('ABORT_ERR', 'The operation was aborted'), {
    name: 'AbortError',
    cause: signal?.reason,
  });
}

export function unsupported(what: string): NodeError {
  return nodeError('ERR_NOT_IMPLEMENTED', `${what} is not available in hermitsh's node`);
}

/** Stands for a function or a class that is not here. */
export function lacks(name: string): Callback {
  return function lacking(): never {
    throw unsupported(name);
  };
}
