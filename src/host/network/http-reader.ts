import { toByteString } from '../../base/bytes.ts';
import { HttpParser, type ParsedHead } from '../../base/http-parser.ts';
import type { Wire } from './host-socket.ts';

/** A request to the gateway may carry a bundle of certificates. */
const MAX_FRAMING_BYTES = { REQUEST: 1024 * 1024, RESPONSE: 80 * 1024 };
const MAX_HEADERS = 2000;

export interface MessageHead {
  readonly method: string;
  readonly target: string;
  readonly status: number;
  readonly reason: string;
  /** Of HTTP/1. */
  readonly minorVersion: number;
  /** Whether its sender would go on to another message. */
  readonly keepAlive: boolean;
  readonly headers: Headers;
}

class Input extends Uint8Array {
  override toString(_encoding?: string, start?: number, end?: number): string {
    return toByteString(this, start, end);
  }
}

function toHeaders(list: readonly string[]): Headers | Error {
  if (list.length > 2 * MAX_HEADERS) return new Error(`there are over ${MAX_HEADERS} headers`);
  const headers = new Headers();
  for (let at = 0; at < list.length; at += 2) headers.append(list[at], list[at + 1]);
  if (!/^chunked$/i.test(headers.get('transfer-encoding') ?? 'chunked'))
    return new Error('Transfer-Encoding is not chunked');
  if (headers.has('transfer-encoding')) headers.delete('content-length');
  return headers;
}

interface Message {
  readonly head: MessageHead | Error;
  readonly pieces: Uint8Array[];
  complete: boolean;
}

/** Reads HTTP/1 messages, and no faster than it is asked for. Interim responses are passed over. */
export class HttpReader {
  readonly #parser: HttpParser;
  /** The first is being read. Any others came in the same bytes as its end. */
  readonly #messages: Message[] = [];
  #fault: Error | undefined;

  /** `bodiless` is for the response to HEAD. */
  constructor(
    readonly socket: Pick<Wire, 'read'>,
    kind: 'REQUEST' | 'RESPONSE',
    bodiless = false,
  ) {
    let current: Message | undefined;
    const head = (parsed: ParsedHead): 'bodiless' | 'last' | undefined => {
      const { method = '', target = '', status = 200, reason = '', minorVersion, keepAlive } = parsed;
      if (current && kind === 'RESPONSE') return 'last';
      if (status >= 200 || status === 101) {
        const headers = toHeaders(parsed.headers);
        const head =
          headers instanceof Error ? headers : { method, target, status, reason, minorVersion, keepAlive, headers };
        current = { head, pieces: [], complete: false };
        this.#messages.push(current);
      }
      return bodiless ? 'bodiless' : undefined;
    };
    const body = ({ buffer, byteOffset, length }: Uint8Array): void =>
      void current?.pieces.push(new Uint8Array(buffer, byteOffset, length));
    const end = (): void => {
      if (current) current.complete = true;
    };
    this.#parser = new HttpParser(kind, { head, body, end }, MAX_FRAMING_BYTES[kind]);
  }

  /** Whether all of the message has come. */
  get complete(): boolean {
    return this.#messages[0]?.complete ?? false;
  }

  async head(): Promise<MessageHead> {
    while (this.#messages.length === 0) await this.#advance();
    const { head } = this.#messages[0];
    if (head instanceof Error) throw head;
    return head;
  }

  /** The pieces of the body that have come since the last call. None means the end. */
  async pieces(): Promise<Uint8Array[]> {
    while (!this.#messages[0]?.pieces.length && !this.complete) await this.#advance();
    return this.#messages[0].pieces.splice(0);
  }

  /** Leaves a complete message, and waits for another. Returns false if the connection closes instead. */
  async next(): Promise<boolean> {
    this.#messages.shift();
    return this.#messages.length > 0 || this.#fault !== undefined || this.#feed();
  }

  async #advance(): Promise<void> {
    if (this.#fault) throw this.#fault;
    if (!(await this.#feed())) this.#fault = new Error('the connection closed before the end of the message');
  }

  async #feed(): Promise<boolean> {
    const { buffer, byteOffset, length } = await this.socket.read();
    if (length === 0) this.#parser.finish();
    const outcome = this.#parser.feed(new Input(buffer as ArrayBuffer, byteOffset, length));
    if (outcome instanceof Error) this.#fault = outcome;
    return length > 0;
  }
}
