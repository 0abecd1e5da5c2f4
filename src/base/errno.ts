declare const brand: unique symbol;

/**
 * A failure, which calls return in place of their result. At run time it is Linux's error number negated. To the compiler
 * it is no number, so that it cannot pass for a count, nor a count for it. A call with no result returns `Errno | 0`.
 */
export type Errno = symbol & { readonly [brand]: true };

export const isErrno = (result: unknown): result is Errno => typeof result === 'number' && result < 0;

/** How much a call has done, which is nothing if it failed. */
export const countIn = (result: number | Errno): number => (isErrno(result) ? 0 : result);

/** A result as a program gets it. */
export const toNumber = (result: number | Errno): number => result as number;
export const toErrno = (negated: number | Errno): Errno => negated as Errno;

/** Not a failure: the caller has been put to sleep, and must make the same call again when it wakes. */
export const BLOCKED = toErrno(-512);
/** The supervisor has refused a program, and the process's user has been told why. The process must exit. */
export const REFUSED = toErrno(-513);

const descriptions = new Map<Errno, { readonly code: string; readonly message: string }>();

function define(number: number, code: string, message: string): Errno {
  const errno = toErrno(-number);
  descriptions.set(errno, { code, message });
  return errno;
}

export const EPERM = define(1, 'EPERM', 'Operation not permitted');
export const ENOENT = define(2, 'ENOENT', 'No such file or directory');
export const ESRCH = define(3, 'ESRCH', 'No such process');
export const EINTR = define(4, 'EINTR', 'Interrupted system call');
export const EIO = define(5, 'EIO', 'Input/output error');
export const ENXIO = define(6, 'ENXIO', 'No such device or address');
export const E2BIG = define(7, 'E2BIG', 'Argument list too long');
export const ENOEXEC = define(8, 'ENOEXEC', 'Exec format error');
export const EBADF = define(9, 'EBADF', 'Bad file descriptor');
export const ECHILD = define(10, 'ECHILD', 'No child processes');
export const EAGAIN = define(11, 'EAGAIN', 'Resource temporarily unavailable');
export const ENOMEM = define(12, 'ENOMEM', 'Cannot allocate memory');
export const EACCES = define(13, 'EACCES', 'Permission denied');
export const EFAULT = define(14, 'EFAULT', 'Bad address');
export const EBUSY = define(16, 'EBUSY', 'Device or resource busy');
export const EEXIST = define(17, 'EEXIST', 'File exists');
export const EXDEV = define(18, 'EXDEV', 'Invalid cross-device link');
export const ENODEV = define(19, 'ENODEV', 'No such device');
export const ENOTDIR = define(20, 'ENOTDIR', 'Not a directory');
export const EISDIR = define(21, 'EISDIR', 'Is a directory');
export const EINVAL = define(22, 'EINVAL', 'Invalid argument');
export const ENFILE = define(23, 'ENFILE', 'Too many open files in system');
export const EMFILE = define(24, 'EMFILE', 'Too many open files');
export const ENOTTY = define(25, 'ENOTTY', 'Inappropriate ioctl for device');
export const EFBIG = define(27, 'EFBIG', 'File too large');
export const ENOSPC = define(28, 'ENOSPC', 'No space left on device');
export const ESPIPE = define(29, 'ESPIPE', 'Illegal seek');
export const EROFS = define(30, 'EROFS', 'Read-only file system');
export const EMLINK = define(31, 'EMLINK', 'Too many links');
export const EPIPE = define(32, 'EPIPE', 'Broken pipe');
export const ERANGE = define(34, 'ERANGE', 'Numerical result out of range');
export const EDEADLK = define(35, 'EDEADLK', 'Resource deadlock avoided');
export const ENAMETOOLONG = define(36, 'ENAMETOOLONG', 'File name too long');
export const ENOLCK = define(37, 'ENOLCK', 'No locks available');
export const ENOSYS = define(38, 'ENOSYS', 'Function not implemented');
export const ENOTEMPTY = define(39, 'ENOTEMPTY', 'Directory not empty');
export const ELOOP = define(40, 'ELOOP', 'Too many levels of symbolic links');
export const EOVERFLOW = define(75, 'EOVERFLOW', 'Value too large for defined data type');
export const ENOTSOCK = define(88, 'ENOTSOCK', 'Socket operation on non-socket');
export const EDESTADDRREQ = define(89, 'EDESTADDRREQ', 'Destination address required');
export const EMSGSIZE = define(90, 'EMSGSIZE', 'Message too long');
export const EPROTOTYPE = define(91, 'EPROTOTYPE', 'Protocol wrong type for socket');
export const ENOPROTOOPT = define(92, 'ENOPROTOOPT', 'Protocol not available');
export const EPROTONOSUPPORT = define(93, 'EPROTONOSUPPORT', 'Protocol not supported');
export const ESOCKTNOSUPPORT = define(94, 'ESOCKTNOSUPPORT', 'Socket type not supported');
export const ENOTSUP = define(95, 'ENOTSUP', 'Operation not supported');
export const EAFNOSUPPORT = define(97, 'EAFNOSUPPORT', 'Address family not supported by protocol');
export const EADDRINUSE = define(98, 'EADDRINUSE', 'Address already in use');
export const EADDRNOTAVAIL = define(99, 'EADDRNOTAVAIL', 'Cannot assign requested address');
export const ENETUNREACH = define(101, 'ENETUNREACH', 'Network is unreachable');
export const ECONNRESET = define(104, 'ECONNRESET', 'Connection reset by peer');
export const ENOBUFS = define(105, 'ENOBUFS', 'No buffer space available');
export const EISCONN = define(106, 'EISCONN', 'Transport endpoint is already connected');
export const ENOTCONN = define(107, 'ENOTCONN', 'Transport endpoint is not connected');
export const ETIMEDOUT = define(110, 'ETIMEDOUT', 'Connection timed out');
export const ECONNREFUSED = define(111, 'ECONNREFUSED', 'Connection refused');
export const EINPROGRESS = define(115, 'EINPROGRESS', 'Operation now in progress');
export const ESTALE = define(116, 'ESTALE', 'Stale file handle');
export const EDQUOT = define(122, 'EDQUOT', 'Disk quota exceeded');
/** Only WASI has this one, so its number is none of Linux's. */
export const ENOTCAPABLE = define(1024, 'ENOTCAPABLE', 'Capabilities insufficient');

export function describeErrno(errno: Errno): { readonly code: string; readonly message: string } {
  return descriptions.get(errno) ?? describeErrno(EIO);
}

/** The errno for a code such as Node's errors carry. An unknown one is an I/O error. */
export function errnoNamed(code: unknown): Errno {
  return [...descriptions].find(([, description]) => description.code === code)?.[0] ?? EIO;
}
