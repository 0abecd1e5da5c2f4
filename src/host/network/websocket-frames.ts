/** The frames of RFC 6455, as a client writes and reads them. */
import { concatBytes, NO_BYTES } from '../../base/bytes.ts';
import type { HostSocket } from './host-socket.ts';

export const Opcode = { continuation: 0, text: 1, binary: 2, close: 8, ping: 9, pong: 10 } as const;
export const CloseCode = { normal: 1000, protocol: 1002, none: 1005, lost: 1006, badText: 1007, tooBig: 1009 } as const;

const FINAL = 0x80;
const RESERVED = 0x70;
const MASKED = 0x80;
/** The longest payload whose length fits in the second byte. The next two values announce 16 and 64 bits. */
const SHORT = 125;
/** A message is held whole in the host's memory, which the sandbox's limits do not cover. */
const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

export interface Message {
  readonly opcode: number;
  readonly payload: Uint8Array;
}

/** The server broke the protocol. `code` is what it is told. */
export class Violation extends Error {
  constructor(
    message: string,
    readonly code: number = CloseCode.protocol,
  ) {
    super(message);
  }
}

export function encodeFrame({ opcode, payload }: Message): Uint8Array {
  const { length } = payload;
  const extra = length <= SHORT ? 0 : length <= 0xffff ? 2 : 8;
  const start = 6 + extra;
  const frame = new Uint8Array(start + length);
  const view = new DataView(frame.buffer);
  frame.set([FINAL | opcode, MASKED | { 0: length, 2: SHORT + 1, 8: SHORT + 2 }[extra]]);
  if (extra === 2) view.setUint16(2, length);
  if (extra === 8) view.setBigUint64(2, BigInt(length));
  // A mask guards proxies, and there are none here. With one of zeros, a deterministic sandbox repeats.
  frame.set(payload, start);
  return frame;
}

/** Bytes that come in pieces, in one buffer that grows. */
class Fragments {
  #buffer = NO_BYTES;
  length = 0;

  add(bytes: Uint8Array): void {
    const length = this.length + bytes.length;
    if (length > this.#buffer.length) {
      const larger = new Uint8Array(Math.max(length, 2 * this.#buffer.length));
      larger.set(this.#buffer);
      this.#buffer = larger;
    }
    this.#buffer.set(bytes, this.length);
    this.length = length;
  }

  get bytes(): Uint8Array {
    return this.#buffer.slice(0, this.length);
  }
}

/** Reads the lines of a handshake, and then messages. */
export class FrameReader {
  #unread = NO_BYTES;
  /** Control frames may come between the fragments of a message. */
  #partial: { opcode: number; fragments: Fragments } | undefined;

  constructor(readonly socket: Pick<HostSocket, 'read'>) {}

  /** Never past the end of a line, since frames may follow the handshake at once. */
  async read(): Promise<Uint8Array> {
    await this.#fill();
    return this.#take(this.#unread.indexOf(10) + 1 || this.#unread.length);
  }

  async message(): Promise<Message> {
    for (;;) {
      const [first, second] = await this.#exactly(2);
      const opcode = first & 0xf;
      if (first & RESERVED || second & MASKED || !Object.values<number>(Opcode).includes(opcode))
        throw new Violation('the server sent a frame that is not valid');
      if (opcode >= Opcode.close) {
        if (!(first & FINAL) || second > SHORT) throw new Violation('the server sent a control frame that is too long');
        return { opcode, payload: await this.#exactly(second) };
      }
      if ((opcode === Opcode.continuation) !== (this.#partial !== undefined))
        throw new Violation('the server sent fragments out of order');
      const digits = second <= SHORT ? [second] : [...(await this.#exactly(second === SHORT + 1 ? 2 : 8))];
      const length = digits.reduce((sum, digit) => sum * 256 + digit);
      const partial = this.#partial ?? { opcode, fragments: new Fragments() };
      if (partial.fragments.length + length > MAX_MESSAGE_BYTES)
        throw new Violation(`the server sent a message of over ${MAX_MESSAGE_BYTES} bytes`, CloseCode.tooBig);
      await this.#collect(partial.fragments, length);
      this.#partial = first & FINAL ? undefined : partial;
      if (first & FINAL) return { opcode: partial.opcode, payload: partial.fragments.bytes };
    }
  }

  async #fill(): Promise<void> {
    if (this.#unread.length === 0) this.#unread = await this.socket.read();
    if (this.#unread.length === 0) throw new Error('the server hung up');
  }

  #take(most: number): Uint8Array {
    const taken = this.#unread.subarray(0, most);
    this.#unread = this.#unread.subarray(taken.length);
    return taken;
  }

  async #collect(into: Fragments, count: number): Promise<Fragments> {
    for (const end = into.length + count; into.length < end; into.add(this.#take(end - into.length)))
      await this.#fill();
    return into;
  }

  async #exactly(count: number): Promise<Uint8Array> {
    return (await this.#collect(new Fragments(), count)).bytes;
  }
}

export const closeMessage = (code: number, reason: Uint8Array = NO_BYTES): Message => ({
  opcode: Opcode.close,
  payload: code === CloseCode.none ? NO_BYTES : concatBytes([Uint8Array.of(code >> 8, code), reason]),
});
