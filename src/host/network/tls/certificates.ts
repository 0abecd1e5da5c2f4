import { type ByteString, concatBytes, fromByteString, toByteString } from '../../../base/bytes.ts';
import { isV4, parseHost } from '../../../kernel/sockets/address.ts';
import { AUTHORITY_NAME } from './authority.ts';
import { CURVES, hmac, type KeyPair, keyPair, sha256, sign } from './keys.ts';

/** The X.509 certificates of a sandbox's own authority, and of the gateway under each name (RFC 5280 and 8410). */

const MAX_COMMON_NAME = 64;
const ID_BYTES = 16;

const Tag = { boolean: 1, integer: 2, bits: 3, octets: 4, id: 6, text: 12, shortTime: 23, time: 24, set: 0x31 };
const Extension = { keyId: 14, usage: 15, names: 17, constraints: 19, issuerKeyId: 35, purpose: 37 };

function der(tag: number, ...parts: (Uint8Array | ByteString | number[])[]): Uint8Array {
  const body = concatBytes(
    parts.map((part) => (typeof part === 'string' ? fromByteString(part) : Uint8Array.from(part))),
  );
  const { length } = body;
  const size = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length];
  return concatBytes([Uint8Array.of(tag, ...size), body]);
}

const sequence = (...parts: Uint8Array[]): Uint8Array => der(0x30, ...parts);
const TRUE = der(Tag.boolean, [0xff]);
const ED25519 = sequence(der(Tag.id, [43, 101, CURVES.Ed25519]));
const SERVES_TLS = der(Tag.id, [43, 6, 1, 5, 5, 7, 3, 1]);
/** Whatever the sandbox's clock says. */
const ALWAYS = sequence(der(Tag.shortTime, '500101000000Z'), der(Tag.time, '99991231235959Z'));

const commonName = (name: string): Uint8Array =>
  sequence(der(Tag.set, sequence(der(Tag.id, [85, 4, 3]), der(Tag.text, name.slice(0, MAX_COMMON_NAME)))));

const extension = (id: number, value: Uint8Array, ...critical: Uint8Array[]): Uint8Array =>
  sequence(der(Tag.id, [85, 29, id]), ...critical, der(Tag.octets, value));

function alternativeName(hostname: string): Uint8Array {
  const host = parseHost(hostname);
  if (host === undefined) return der(0x82, hostname);
  const bytes = Array.from({ length: isV4(host) ? 4 : 16 }, (_, at) => Number((host >> BigInt(8 * at)) & 0xffn));
  return der(0x87, bytes.reverse());
}

const keyOf = async (seed: ByteString, owner: string): Promise<KeyPair> =>
  keyPair('Ed25519', await hmac(fromByteString(seed), fromByteString(owner)));
const idOf = async ({ publicBytes }: KeyPair): Promise<Uint8Array> => (await sha256(publicBytes)).subarray(0, ID_BYTES);

async function issue(authority: KeyPair, name: string, key: KeyPair, ...extensions: Uint8Array[]): Promise<Uint8Array> {
  const id = await idOf(key);
  const ids = [
    extension(Extension.keyId, der(Tag.octets, id)),
    extension(Extension.issuerKeyId, sequence(der(0x80, await idOf(authority)))),
  ];
  const signed = sequence(
    der(0xa0, der(Tag.integer, [2])),
    der(Tag.integer, [1], id),
    ED25519,
    commonName(AUTHORITY_NAME),
    ALWAYS,
    commonName(name),
    sequence(ED25519, der(Tag.bits, [0], key.publicBytes)),
    der(0xa3, sequence(...ids, ...extensions)),
  );
  return sequence(signed, ED25519, der(Tag.bits, [0], await sign(authority, signed)));
}

export async function authorityPem(seed: ByteString): Promise<ByteString> {
  const key = await keyOf(seed, AUTHORITY_NAME);
  const isAuthority = extension(Extension.constraints, sequence(TRUE), TRUE);
  const signsCertificates = extension(Extension.usage, der(Tag.bits, [2, 4]), TRUE);
  const encoded = btoa(toByteString(await issue(key, AUTHORITY_NAME, key, isAuthority, signsCertificates)));
  return `-----BEGIN CERTIFICATE-----\n${encoded.replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----\n`;
}

export async function serverIdentity(
  seed: ByteString,
  hostnames: readonly string[],
): Promise<{ key: KeyPair; certificate: Uint8Array }> {
  const key = await keyOf(seed, hostnames.join());
  const names = extension(Extension.names, sequence(...hostnames.map(alternativeName)));
  const purpose = extension(Extension.purpose, sequence(SERVES_TLS));
  return { key, certificate: await issue(await keyOf(seed, AUTHORITY_NAME), hostnames[0], key, names, purpose) };
}
