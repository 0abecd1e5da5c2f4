import { concatBytes, fromByteString, NO_BYTES } from '../../../base/bytes.ts';
import type { Wire } from '../host-socket.ts';
import { hmac, plain } from './keys.ts';

/** The record layer of TLS 1.3, with TLS_AES_128_GCM_SHA256 (RFC 8446, 5 and 7). */

export const Content = { changeCipher: 20, alert: 21, handshake: 22, data: 23 } as const;
export const Alert = {
  close: 0,
  unexpected: 10,
  badRecord: 20,
  overflow: 22,
  noAgreement: 40,
  malformed: 50,
  badProof: 51,
  version: 70,
  noProtocol: 120,
} as const;

const HEADER_BYTES = 5;
const MAX_CONTENT_BYTES = 2 ** 14;
const MAX_RECORD_BYTES = MAX_CONTENT_BYTES + 256;
const TAG_BYTES = 16;

/** Ends the connection with an alert. */
export class TlsFailure extends Error {
  constructor(readonly alert: number) {
    super(`TLS alert ${alert}`);
  }
}

/** Bytes after their length, which takes `width` bytes. */
export function vector(width: number, ...parts: (Uint8Array | number[])[]): Uint8Array {
  const body = concatBytes(parts.map((part) => Uint8Array.from(part)));
  return concatBytes([Uint8Array.from({ length: width }, (_, at) => body.length >> (8 * (width - 1 - at))), body]);
}

/** HKDF-Expand-Label, for no more than one hash's length. */
export async function expand(secret: Uint8Array, label: string, context = NO_BYTES, length = 32): Promise<Uint8Array> {
  const name = vector(1, fromByteString(`tls13 ${label}`));
  return (await hmac(secret, Uint8Array.of(0, length, ...name, ...vector(1, context), 1))).subarray(0, length);
}

const header = (type: number, length: number): Uint8Array => Uint8Array.of(type, 3, 3, length >> 8, length);

/** One direction's key. */
export class Cipher {
  #count = 0n;

  static async of(secret: Uint8Array): Promise<Cipher> {
    const bytes = plain(await expand(secret, 'key', NO_BYTES, 16));
    const key = await crypto.subtle.importKey('raw', bytes, 'AES-GCM', false, ['encrypt', 'decrypt']);
    return new Cipher(key, await expand(secret, 'iv', NO_BYTES, 12));
  }

  private constructor(
    readonly key: CryptoKey,
    readonly iv: Uint8Array,
  ) {}

  /** Each call is for the next record. */
  async apply(action: 'encrypt' | 'decrypt', head: Uint8Array, bytes: Uint8Array): Promise<Uint8Array> {
    const iv = new DataView(this.iv.slice().buffer);
    iv.setBigUint64(4, iv.getBigUint64(4) ^ this.#count++);
    const settings = { name: 'AES-GCM', iv: iv.buffer, additionalData: plain(head) };
    return new Uint8Array(await crypto.subtle[action](settings, this.key, plain(bytes)));
  }
}

export class Records {
  /** Absent until the handshake has made them. */
  incoming: Cipher | undefined;
  outgoing: Cipher | undefined;
  #unread = NO_BYTES;

  constructor(readonly wire: Wire) {}

  /** Gives nothing once the client has closed or given up. */
  async read(): Promise<{ type: number; content: Uint8Array } | undefined> {
    const head = await this.#take(HEADER_BYTES);
    if (!head) return undefined;
    const length = (head[3] << 8) | head[4];
    if (length > MAX_RECORD_BYTES) throw new TlsFailure(Alert.overflow);
    let content = await this.#take(length);
    let type = head[0];
    if (content && this.incoming && type === Content.data) {
      const padded = await this.incoming.apply('decrypt', head, content).catch(() => {
        throw new TlsFailure(Alert.badRecord);
      });
      const end = padded.findLastIndex(Boolean);
      [type, content] = [padded[end], padded.subarray(0, end)];
    } else if (this.incoming && type === Content.handshake) throw new TlsFailure(Alert.unexpected);
    return content && type !== Content.alert ? { type, content } : undefined;
  }

  async encode(type: number, bytes: Uint8Array): Promise<Uint8Array> {
    const { outgoing } = this;
    const record = async (_: unknown, index: number): Promise<Uint8Array[]> => {
      const content = bytes.subarray(index * MAX_CONTENT_BYTES, (index + 1) * MAX_CONTENT_BYTES);
      if (!outgoing) return [header(type, content.length), content];
      const head = header(Content.data, content.length + 1 + TAG_BYTES);
      return [head, await outgoing.apply('encrypt', head, concatBytes([content, Uint8Array.of(type)]))];
    };
    const length = Math.ceil(bytes.length / MAX_CONTENT_BYTES);
    return concatBytes((await Promise.all(Array.from({ length }, record))).flat());
  }

  /** Sends the last record. */
  async alert(code: number): Promise<void> {
    await this.wire.write(await this.encode(Content.alert, Uint8Array.of(code === Alert.close ? 1 : 2, code)), true);
  }

  async #take(count: number): Promise<Uint8Array | undefined> {
    while (this.#unread.length < count) {
      const more = await this.wire.read();
      if (more.length === 0) return undefined;
      this.#unread = concatBytes([this.#unread, more]);
    }
    const taken = this.#unread.subarray(0, count);
    this.#unread = this.#unread.subarray(count);
    return taken;
  }
}
