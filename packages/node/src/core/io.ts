// The little file access that start-up and the loaders need, without Buffer or streams.

import { check, Errno } from './errors.ts';

const { sys } = native;

export const O_NONBLOCK = 0o4000;
export const O_CLOEXEC = 0o2000000;
export const POLLIN = 1;
export const POLLOUT = 4;
export const S_IFMT = 0o170000;
export const S_IFREG = 0o100000;
export const S_IFDIR = 0o040000;
export const CHUNK_BYTES = 65536;
const TCGETS = 0x5401;

/** `struct stat`, which each call overwrites. */
export const status = new DataView(new ArrayBuffer(144));
const pathBytes = new Uint8Array(4096);

export function utf8(text: string): Uint8Array<ArrayBuffer> {
  return new Uint8Array(native.encodeText(text, false));
}

/** The path that `call` writes into the buffer that it is given. */
export function pathFrom(call: (buffer: Uint8Array) => number, syscall: string, path?: string): string {
  return native.decodeUtf8(pathBytes.subarray(0, check(call(pathBytes), syscall, path)));
}

export function realPath(path: string): string {
  return pathFrom((buffer: Uint8Array): number => sys.resolve(path, buffer), 'lstat', path);
}

/** The S_IFMT bits of what a path leads to, or 0. */
export function typeAt(path: string): number {
  return path.includes('\0') || sys.stat(path, status) < 0 ? 0 : status.getUint32(24, true) & S_IFMT;
}

export function terminalModes(fd: number): Uint32Array | undefined {
  const modes = new Uint32Array(15);
  return sys.ioctl(fd, TCGETS, modes) < 0 ? undefined : modes;
}

/** Repeats a transfer until it is answered, even if another process has made the descriptor non-blocking. */
function patiently(fd: number, events: number, transfer: () => number): number {
  for (;;) {
    const result = transfer();
    if (result !== Errno.EAGAIN && result !== Errno.EINTR) return result;
    sys.poll(Int32Array.of(fd, events), 1, -1);
  }
}

/** Gives 0 or a negated errno. */
export function writeAll(fd: number, data: Uint8Array | string): number {
  for (let rest = typeof data === 'string' ? utf8(data) : data; rest.length > 0; ) {
    const count = patiently(fd, POLLOUT, (): number => sys.write(fd, rest, rest.length));
    if (count < 0) return count;
    rest = rest.subarray(count);
  }
  return 0;
}

export function readAll(fd: number): Uint8Array<ArrayBuffer> {
  check(sys.fstat(fd, status), 'fstat');
  let bytes = new Uint8Array(status.getUint32(48, true) + 1);
  for (let size = 0; ; ) {
    if (size === bytes.length) {
      const larger = new Uint8Array(2 * size + CHUNK_BYTES);
      larger.set(bytes);
      bytes = larger;
    }
    const count = patiently(fd, POLLIN, (): number => sys.read(fd, bytes.subarray(size), bytes.length - size));
    if (check(count, 'read') === 0) return bytes.slice(0, size);
    size += count;
  }
}

export function readText(path: string): string {
  const fd = check(sys.open(path, O_CLOEXEC, 0), 'open', path);
  try {
    const text = native.decodeUtf8(readAll(fd));
    return text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
  } finally {
    sys.close(fd);
  }
}
