import { concatBytes, fromByteString } from '../../../base/bytes.ts';

/** Every key comes from a seed, and Ed25519 signs without randomness, so a deterministic sandbox sees the same bytes. */

/** The last number of each curve's object identifier. */
export const CURVES = { X25519: 110, Ed25519: 112 } as const;

export interface KeyPair {
  readonly privateKey: CryptoKey;
  readonly publicBytes: Uint8Array;
}

/** Web Crypto's types refuse a view of a buffer that might be shared. */
export const plain = (bytes: Uint8Array): Uint8Array<ArrayBuffer> => bytes as Uint8Array<ArrayBuffer>;

export const sha256 = async (...parts: Uint8Array[]): Promise<Uint8Array> =>
  new Uint8Array(await crypto.subtle.digest('SHA-256', plain(concatBytes(parts))));

export async function hmac(secret: Uint8Array, message: Uint8Array): Promise<Uint8Array> {
  const key = await crypto.subtle.importKey('raw', plain(secret), { name: 'HMAC', hash: 'SHA-256' }, false, ['sign']);
  return new Uint8Array(await crypto.subtle.sign('HMAC', key, plain(message)));
}

/** `secret` has 32 bytes. */
export async function keyPair(curve: keyof typeof CURVES, secret: Uint8Array): Promise<KeyPair> {
  const pkcs8 = Uint8Array.of(0x30, 46, 2, 1, 0, 0x30, 5, 6, 3, 43, 101, CURVES[curve], 4, 34, 4, 32, ...secret);
  const usage = curve === 'X25519' ? 'deriveBits' : 'sign';
  const privateKey = await crypto.subtle.importKey('pkcs8', pkcs8, curve, true, [usage]);
  const { x = '' } = (await crypto.subtle.exportKey('jwk', privateKey)) as JsonWebKey;
  return { privateKey, publicBytes: fromByteString(atob(x.replaceAll('-', '+').replaceAll('_', '/'))) };
}

export const sign = async ({ privateKey }: KeyPair, message: Uint8Array): Promise<Uint8Array> =>
  new Uint8Array(await crypto.subtle.sign('Ed25519', privateKey, plain(message)));

export async function sharedSecret({ privateKey }: KeyPair, theirs: Uint8Array): Promise<Uint8Array> {
  const peer = await crypto.subtle.importKey('raw', plain(theirs), 'X25519', true, []);
  return new Uint8Array(await crypto.subtle.deriveBits({ name: 'X25519', public: peer }, privateKey, 256));
}
