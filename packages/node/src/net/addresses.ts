import { callError } from '../core/errors.ts';
import { utf8 } from '../core/io.ts';

const AF_UNIX = 1;
const AF_INET = 2;
const SOCKADDR_IN_BYTES = 16;
const OCTET = '(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
const IPV4 = new RegExp(`^(${OCTET}\\.){3}${OCTET}$`);
/** The kernel has IPv4 only, so these stand for their IPv4 twins. */
const ALIASES: Readonly<Record<string, string>> = { localhost: '127.0.0.1', '::1': '127.0.0.1', '::': '0.0.0.0' };

export interface Place {
  readonly path?: string;
  readonly host?: string;
  readonly port?: number | string;
}

export interface Address {
  readonly address: string;
  readonly family: string;
  readonly port: number;
}

export function isIPv4(text: string): boolean {
  return IPV4.test(text);
}

export function isIPv6(text: string): boolean {
  return /^[\da-f.]*:[\da-f:.]+(%[\w.-]+)?$/i.test(text) && URL.canParse(`http://[${text.replace(/%.*/, '')}]`);
}

export function ipv4Of(host: string): string | undefined {
  return isIPv4(host) ? host : Object.hasOwn(ALIASES, host) ? ALIASES[host] : undefined;
}

/** `(options)`, `(path)` or `(port, host)`, then perhaps a callback. */
export function placeIn(args: Loose[]): [place: Loose, callback: Callback | undefined] {
  const [first, second] = args;
  const callback = typeof args.at(-1) === 'function' ? args.at(-1) : undefined;
  if (first && typeof first === 'object') return [first, callback];
  if (typeof first === 'string' && Number.isNaN(Number(first))) return [{ path: first }, callback];
  return [{ port: first === callback ? 0 : first, host: typeof second === 'string' ? second : undefined }, callback];
}

/** A `struct sockaddr`, whose first byte is its family. `host` is an IPv4 address. */
export function encodeAddress({ path, host = '', port }: Place): Uint8Array {
  if (path) return Uint8Array.of(AF_UNIX, 0, ...utf8(path), 0);
  const number = Number(port ?? 0);
  if (!Number.isInteger(number) || number < 0 || number > 0xffff) {
    throw Object.assign(new RangeError(`Port should be >= 0 and < 65536. Received ${port}.`), {
      code: 'ERR_SOCKET_BAD_PORT',
    });
  }
  const bytes = new Uint8Array(SOCKADDR_IN_BYTES);
  bytes.set([AF_INET, 0, number >> 8, number & 0xff, ...host.split('.').map(Number)]);
  return bytes;
}

export function addressOf(fd: number, call: 'getsockname' | 'getpeername'): Address | undefined {
  const bytes = new Uint8Array(SOCKADDR_IN_BYTES);
  if (native.sys[call](fd, bytes, Int32Array.of(bytes.length)) < 0 || bytes[0] !== AF_INET) return undefined;
  return { address: bytes.subarray(4, 8).join('.'), family: 'IPv4', port: (bytes[2] << 8) | bytes[3] };
}

export function placeError(errno: number, syscall: string, { path, host, port }: Place): Error {
  const error = callError(errno, syscall, path ?? `${host}:${port}`);
  return Object.assign(error, path ? { address: path } : { address: host, port: Number(port) });
}
