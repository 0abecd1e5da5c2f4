import { type ByteString, concatBytes, fromByteString, NO_BYTES, toByteString } from '../../../base/bytes.ts';
import type { Wire } from '../host-socket.ts';
import { serverIdentity } from './certificates.ts';
import { hmac, keyPair, sha256, sharedSecret, sign } from './keys.ts';
import { Alert, Cipher, Content, expand, Records, TlsFailure, vector } from './records.ts';

/**
 * The server's side of TLS 1.3 (RFC 8446), for a client in the sandbox. These bytes never leave the host's memory, so it
 * guards no secret: the host's fetch makes the TLS connection that does.
 */

const Message = { clientHello: 1, serverHello: 2, extensions: 8, certificate: 11, verify: 15, finished: 20, hash: 254 };
const Extension = { groups: 10, signatures: 13, protocols: 16, versions: 43, keyShare: 51 };
const TLS_1_3 = [3, 4];
const AES_128_GCM = [0x13, 1];
const X25519 = [0, 29];
const ED25519 = [8, 7];
const PROTOCOL = 'http/1.1';
const ZEROS = new Uint8Array(32);
const MAX_MESSAGE_BYTES = 2 ** 16;
const PROOF_PREFIX = `${' '.repeat(64)}TLS 1.3, server CertificateVerify\0`;

class Fields {
  constructor(public rest: Uint8Array = NO_BYTES) {}

  bytes(count: number): Uint8Array {
    if (count > this.rest.length) throw new TlsFailure(Alert.malformed);
    const taken = this.rest.subarray(0, count);
    this.rest = this.rest.subarray(count);
    return taken;
  }

  number(width: number): number {
    return this.bytes(width).reduce((whole, byte) => (whole << 8) | byte, 0);
  }

  vector(width: number): Fields {
    return new Fields(this.bytes(this.number(width)));
  }

  list<T>(item: (fields: Fields) => T): T[] {
    const items: T[] = [];
    while (this.rest.length > 0) items.push(item(this));
    return items;
  }

  /** For a list of codes of two bytes. */
  has(code: number[]): boolean {
    return this.list((codes) => codes.bytes(2).join()).includes(code.join());
  }
}

interface ClientHello {
  readonly sessionId: Uint8Array;
  /** Absent if the client guessed another curve. */
  readonly keyShare: Uint8Array | undefined;
  readonly namesProtocol: boolean;
}

function parseHello(hello: Uint8Array): ClientHello {
  const fields = new Fields(hello);
  // Its type, length, old version and random bytes.
  fields.bytes(4 + 2 + 32);
  const [sessionId, suites] = [1, 2, 1].map((width) => fields.vector(width));
  const extensions = new Map(fields.vector(2).list((next) => [next.number(2), next.vector(2)] as const));
  const listed = (extension: number, width: number): Fields => extensions.get(extension)?.vector(width) ?? new Fields();
  if (!listed(Extension.versions, 1).has(TLS_1_3)) throw new TlsFailure(Alert.version);
  const shares = new Map(listed(Extension.keyShare, 2).list((next) => [next.bytes(2).join(), next.vector(2).rest]));
  const keyShare = shares.get(X25519.join());
  if (
    !listed(Extension.groups, 2).has(X25519) ||
    !suites.has(AES_128_GCM) ||
    !listed(Extension.signatures, 2).has(ED25519)
  )
    throw new TlsFailure(Alert.noAgreement);
  const protocols = listed(Extension.protocols, 2).list((next) => toByteString(next.vector(1).rest));
  if (protocols.length > 0 && !protocols.includes(PROTOCOL)) throw new TlsFailure(Alert.noProtocol);
  return { sessionId: sessionId.rest, keyShare, namesProtocol: protocols.length > 0 };
}

async function readMessage(records: Records, type: number): Promise<Uint8Array> {
  let bytes = NO_BYTES;
  while (bytes.length < 4 || bytes.length < 4 + new Fields(bytes.subarray(1)).number(3)) {
    const record = await records.read();
    if (record?.type === Content.changeCipher) continue;
    if (record?.type !== Content.handshake) throw new TlsFailure(Alert.unexpected);
    bytes = concatBytes([bytes, record.content]);
    if (bytes[0] !== type || bytes.length > MAX_MESSAGE_BYTES) throw new TlsFailure(Alert.unexpected);
  }
  return bytes;
}

const extension = (type: number, ...parts: (Uint8Array | number[])[]): number[] => [0, type, ...vector(2, ...parts)];
const nextSecret = async (secret: Uint8Array, input: Uint8Array): Promise<Uint8Array> =>
  hmac(await expand(secret, 'derived', await sha256()), input);

async function shakeHands(records: Records, seed: ByteString, hostnames: readonly string[]): Promise<void> {
  const transcript = [await readMessage(records, Message.clientHello)];
  let hello = parseHello(transcript[0]);
  const soFar = (): Promise<Uint8Array> => sha256(...transcript);
  const say = (type: number, ...parts: (Uint8Array | number[])[]): Promise<Uint8Array> => {
    const message = concatBytes([Uint8Array.of(type), vector(3, ...parts)]);
    transcript.push(message);
    return records.encode(Content.handshake, message);
  };
  const trafficSecrets = async (secret: Uint8Array, phase: 'hs' | 'ap'): Promise<Uint8Array[]> => {
    const hash = await soFar();
    return Promise.all(['c', 's'].map((side) => expand(secret, `${side} ${phase} traffic`, hash)));
  };
  const finish = async (secret: Uint8Array): Promise<Uint8Array> =>
    hmac(await expand(secret, 'finished'), await soFar());
  const sayHello = (random: Uint8Array, ...keyShare: (Uint8Array | number[])[]): Promise<Uint8Array> => {
    const agreed = vector(2, extension(Extension.versions, TLS_1_3), extension(Extension.keyShare, ...keyShare));
    return say(Message.serverHello, [3, 3], random, vector(1, hello.sessionId), AES_128_GCM, [0], agreed);
  };

  if (!hello.keyShare) {
    transcript[0] = Uint8Array.of(Message.hash, ...vector(3, await soFar()));
    await records.wire.write(await sayHello(await sha256(fromByteString('HelloRetryRequest')), X25519));
    transcript.push(await readMessage(records, Message.clientHello));
    hello = parseHello(transcript[2]);
  }
  const fresh = await hmac(fromByteString(seed), await soFar());
  const ours = await keyPair('X25519', fresh);
  const shared = await sharedSecret(ours, hello.keyShare ?? NO_BYTES).catch(() => {
    throw new TlsFailure(Alert.noAgreement);
  });
  const flight = [await sayHello(await sha256(fresh), X25519, vector(2, ours.publicBytes))];

  const handshakeSecret = await nextSecret(await hmac(ZEROS, ZEROS), shared);
  const [client, server] = await trafficSecrets(handshakeSecret, 'hs');
  [records.incoming, records.outgoing] = await Promise.all([client, server].map(Cipher.of));
  const { key, certificate } = await serverIdentity(seed, hostnames);
  const protocol = extension(Extension.protocols, vector(2, vector(1, fromByteString(PROTOCOL))));
  flight.push(await say(Message.extensions, vector(2, hello.namesProtocol ? protocol : [])));
  flight.push(await say(Message.certificate, vector(1), vector(3, vector(3, certificate), vector(2))));
  const proof = await sign(key, concatBytes([fromByteString(PROOF_PREFIX), await soFar()]));
  flight.push(await say(Message.verify, ED25519, vector(2, proof)));
  flight.push(await say(Message.finished, await finish(server)));
  await records.wire.write(concatBytes(flight));

  const secrets = await trafficSecrets(await nextSecret(handshakeSecret, ZEROS), 'ap');
  const [incoming, outgoing] = await Promise.all(secrets.map(Cipher.of));
  records.outgoing = outgoing;
  const finished = (await readMessage(records, Message.finished)).subarray(4);
  if (finished.join() !== (await finish(client)).join()) throw new TlsFailure(Alert.badProof);
  records.incoming = incoming;
}

/** Gives what is inside the TLS, or nothing if the handshake failed. The client has then been told why. */
export async function acceptTls(wire: Wire, seed: ByteString, hostnames: readonly string[]): Promise<Wire | undefined> {
  const records = new Records(wire);
  let ended = false;
  const fail = async (error: unknown): Promise<undefined> => {
    if (!(error instanceof TlsFailure)) throw error;
    ended = true;
    await records.alert(error.alert);
  };
  await shakeHands(records, seed, hostnames).catch(fail);
  if (ended) return undefined;
  return {
    async read(): Promise<Uint8Array> {
      while (!ended) {
        const record = await records.read().catch(fail);
        if (!record) ended = true;
        else if (record.type !== Content.data) await fail(new TlsFailure(Alert.unexpected));
        else if (record.content.length > 0) return record.content;
      }
      return NO_BYTES;
    },
    async write(bytes: Uint8Array, last = false): Promise<void> {
      if (bytes.length > 0) await wire.write(await records.encode(Content.data, bytes));
      if (last) await records.alert(Alert.close);
    },
  };
}
