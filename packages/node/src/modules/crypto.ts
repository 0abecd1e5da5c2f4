import { Transform } from 'node:stream';
import { hkdf } from '@noble/hashes/hkdf.js';
import { hmac } from '@noble/hashes/hmac.js';
import { md5, ripemd160, sha1 } from '@noble/hashes/legacy.js';
import { pbkdf2 } from '@noble/hashes/pbkdf2.js';
import { scrypt } from '@noble/hashes/scrypt.js';
import { sha224, sha256, sha384, sha512, sha512_256 } from '@noble/hashes/sha2.js';
import { sha3_224, sha3_256, sha3_384, sha3_512 } from '@noble/hashes/sha3.js';
import type { CHash } from '@noble/hashes/utils.js';
import { check, lacks, nodeError, requireFunction, unsupported } from '../core/errors.ts';
import { callBackLater } from '../core/loop.ts';
import { bytesOf, toBuffer, toBytes } from '../web/encoding.ts';

const HASHES: Readonly<Record<string, CHash>> = {
  md5,
  ripemd160,
  sha1,
  sha224,
  sha256,
  sha384,
  sha512,
  'sha512-256': sha512_256,
  'sha3-224': sha3_224,
  'sha3-256': sha3_256,
  'sha3-384': sha3_384,
  'sha3-512': sha3_512,
};
const RANDOM_INT_BYTES = 6;

function hashNamed(name: string): CHash {
  const key = `${name}`.toLowerCase().replace(/^rsa-/, '').replace(/^sha-/, 'sha');
  if (!Object.hasOwn(HASHES, key)) throw unsupported(`The digest ${name}`);
  return HASHES[key];
}

class Hash extends Transform {
  #state: Loose;

  constructor(state: unknown) {
    super();
    this.#state = state;
  }

  update(data: unknown, encoding?: BufferEncoding): this {
    this.#live().update(toBytes(data, encoding));
    return this;
  }

  digest(encoding?: BufferEncoding | 'buffer'): Buffer | string {
    const bytes = toBuffer(this.#live().digest());
    this.#state = undefined;
    return encoding && encoding !== 'buffer' ? bytes.toString(encoding) : bytes;
  }

  copy(): Hash {
    return new Hash(this.#live().clone());
  }

  override _transform(chunk: Buffer, _: string, done: Callback): void {
    this.update(chunk);
    done();
  }

  override _flush(done: Callback): void {
    done(null, this.#live().clone().digest());
  }

  #live(): Loose {
    if (!this.#state) throw nodeError('ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');
    return this.#state;
  }
}

const createHash = (name: string): Hash => new Hash(hashNamed(name).create());

function randomFillSync<Target extends ArrayBufferView | ArrayBuffer>(
  target: Target,
  offset: number = 0,
  size?: number,
): Target {
  const unit = (target as Loose).BYTES_PER_ELEMENT ?? 1;
  let rest = bytesOf(target, 'buf').subarray(offset * unit, size === undefined ? undefined : (offset + size) * unit);
  while (rest.length > 0) rest = rest.subarray(check(native.sys.getrandom(rest, rest.length, 0), 'getrandom'));
  return target;
}

function randomIntSync(first: number, second?: number): number {
  const [min, max] = second === undefined ? [0, first] : [first, second];
  const span = 2 ** (8 * RANDOM_INT_BYTES);
  if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max) || max <= min || max - min >= span) {
    throw nodeError('ERR_OUT_OF_RANGE', `The range from ${min} to ${max} is out of range`, RangeError);
  }
  for (;;) {
    const drawn = randomFillSync(Buffer.alloc(RANDOM_INT_BYTES)).readUIntBE(0, RANDOM_INT_BYTES);
    if (drawn < span - (span % (max - min))) return min + (drawn % (max - min));
  }
}

function randomUUID(): string {
  const bytes = randomFillSync(Buffer.alloc(16));
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toString('hex').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function timingSafeEqual(left: ArrayBufferView, right: ArrayBufferView): boolean {
  const [one, other] = [bytesOf(left, 'buf1'), bytesOf(right, 'buf2')];
  if (one.length !== other.length)
    throw nodeError('ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length', RangeError);
  return one.reduce((difference: number, byte: number, at: number): number => difference | (byte ^ other[at]), 0) === 0;
}

function pbkdf2Sync(password: unknown, salt: unknown, rounds: number, length: number, digest: string): Buffer {
  return toBuffer(pbkdf2(hashNamed(digest), toBytes(password), toBytes(salt), { c: rounds, dkLen: length }));
}

function scryptSync(password: unknown, salt: unknown, length: number, options: Loose = {}): Buffer {
  const { N = options.cost ?? 16384, r = options.blockSize ?? 8, p = options.parallelization ?? 1 } = options;
  return toBuffer(scrypt(toBytes(password), toBytes(salt), { N, r, p, dkLen: length }));
}

function hkdfSync(digest: string, key: unknown, salt: unknown, info: unknown, length: number): ArrayBufferLike {
  return hkdf(hashNamed(digest), toBytes(key), toBytes(salt), toBytes(info), length).buffer;
}

function withCallback(work: Callback): Callback {
  return (...args: unknown[]): void => callBackLater(requireFunction(args.pop()), (): unknown => work(...args));
}

function callbackOptional(work: Callback): Callback {
  return (...args: unknown[]): unknown => (typeof args.at(-1) === 'function' ? withCallback(work) : work)(...args);
}

const subtle: Record<string, Callback> = {
  digest: async (algorithm: Loose, data: ArrayBuffer): Promise<unknown> =>
    hashNamed(algorithm.name ?? algorithm)(bytesOf(data)).buffer,
};
for (const name of 'encrypt decrypt sign verify generateKey importKey exportKey deriveKey deriveBits wrapKey unwrapKey'.split(
  ' ',
)) {
  subtle[name] = lacks(`crypto.subtle.${name}`);
}

const webcrypto = { subtle, randomUUID, getRandomValues: (target: ArrayBufferView): unknown => randomFillSync(target) };

export default {
  ...webcrypto,
  webcrypto,
  constants: {},
  Hash,
  Hmac: Hash,
  createHash,
  createHmac: (name: string, key: unknown): Hash =>
    new Hash(hmac.create(hashNamed(name), toBytes(key, undefined, 'key'))),
  hash: (name: string, data: unknown, encoding: BufferEncoding = 'hex'): unknown =>
    createHash(name).update(data).digest(encoding),
  getHashes: (): string[] => Object.keys(HASHES),
  getCiphers: (): string[] => [],
  getFips: (): number => 0,
  timingSafeEqual,
  randomFillSync,
  randomFill: withCallback(randomFillSync),
  randomBytes: callbackOptional((size: number): Buffer => randomFillSync(Buffer.alloc(size))),
  randomInt: callbackOptional(randomIntSync),
  pbkdf2Sync,
  pbkdf2: withCallback(pbkdf2Sync),
  scryptSync,
  scrypt: withCallback(scryptSync),
  hkdfSync,
  hkdf: withCallback(hkdfSync),
};
