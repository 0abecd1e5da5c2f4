import type { ByteString } from '../../base/bytes.ts';

export const AF_UNIX = 1;
export const AF_INET = 2;

export const INADDR_ANY = 0;
export const INADDR_LOOPBACK = 0x7f000001;

export interface InetAddress {
  readonly family: typeof AF_INET;
  readonly host: number;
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
  family === AF_UNIX ? { family, path: '' } : { family, host: INADDR_ANY, port: 0 };

/** The sandbox has one interface, 127.0.0.0/8. */
export const isLocal = (host: number): boolean => host === INADDR_ANY || host >>> 24 === 127;
