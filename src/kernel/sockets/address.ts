import type { ByteString } from '../../base/bytes.ts';
import { check, type Saved } from '../state/saved.ts';

export const AF_UNIX = 1;
export const AF_INET = 2;
export const AF_INET6 = 10;

/** Hosts are IPv6 addresses. One of IPv4 is in its mapped form, ::ffff:a.b.c.d, whatever its socket's family. */
export const V4_ANY = 0xffff_0000_0000n;
export const V4_LOOPBACK = V4_ANY | 0x7f00_0001n;
export const V6_ANY = 0n;
export const V6_LOOPBACK = 1n;

export interface InetAddress {
  readonly family: typeof AF_INET | typeof AF_INET6;
  readonly host: bigint;
  readonly port: number;
}

export interface UnixAddress {
  readonly family: typeof AF_UNIX;
  /** Empty if the socket has no name. An abstract name starts with a NUL. */
  readonly path: ByteString;
}

export type Address = InetAddress | UnixAddress;
export type Family = Address['family'];

export const unnamed = (family: Family): Address =>
  family === AF_UNIX ? { family, path: '' } : { family, host: family === AF_INET ? V4_ANY : V6_ANY, port: 0 };

export const isV4 = (host: bigint): boolean => host >> 32n === V4_ANY >> 32n;
export const isAny = (host: bigint): boolean => host === V4_ANY || host === V6_ANY;
/** The sandbox has one interface, with 127.0.0.0/8 and ::1. */
export const isLocal = (host: bigint): boolean =>
  isAny(host) || host === V6_LOOPBACK || host >> 24n === V4_LOOPBACK >> 24n;
export const loopbackLike = (host: bigint): bigint => (isV4(host) ? V4_LOOPBACK : V6_LOOPBACK);

/** The address in a URL's host name, which has one spelling for each. */
export function parseHost(hostname: string): bigint | undefined {
  const joined = (parts: string[], bits: bigint, prefix: string): bigint =>
    parts.reduce((whole, part) => (whole << bits) | BigInt(prefix + part), 0n);
  if (/^\d+(\.\d+){3}$/.test(hostname)) return V4_ANY | joined(hostname.split('.'), 8n, '');
  if (hostname[0] !== '[') return undefined;
  const [head, tail = []] = hostname
    .slice(1, -1)
    .split('::')
    .map((half) => half.split(':').filter(Boolean));
  return (joined(head, 16n, '0x') << BigInt(16 * (8 - head.length))) | joined(tail, 16n, '0x');
}

export const hostText = (host: bigint): string =>
  isV4(host)
    ? [24n, 16n, 8n, 0n].map((shift) => (host >> shift) & 0xffn).join('.')
    : `[${host.toString(16).padStart(32, '0').match(/..../g)?.join(':')}]`;

/** Where a message to an address arrives. */
export const destination = (to: InetAddress): InetAddress =>
  isAny(to.host) ? { ...to, host: loopbackLike(to.host) } : to;
/** Where a message to `to` comes from, for a socket that has the address `own`. */
export const source = (own: InetAddress, to: InetAddress): InetAddress =>
  isAny(own.host) ? { ...own, host: loopbackLike(to.host) } : own;

/** An address as a socket of that family shows it. */
export const shownTo = (family: Family, address: Address): Address =>
  family === AF_UNIX || address.family === AF_UNIX ? address : { ...address, family };

export function familyIn(saved: Saved): Family {
  const family = saved.int('family');
  check(family === AF_UNIX || family === AF_INET || family === AF_INET6, "a socket's family is not valid");
  return family;
}

export function addressIn(saved: Saved): Address {
  const family = familyIn(saved);
  return family === AF_UNIX
    ? { family, path: saved.text('path') }
    : { family, host: BigInt.asUintN(128, saved.big('host')), port: saved.int('port', 0, 0xffff) };
}
