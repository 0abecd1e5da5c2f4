import { toByteString } from '../../base/bytes.ts';
import { HttpParser, type ParsedHead } from '../../base/http-parser.ts';
import type { HostSocket } from './host-socket.ts';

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
  readonly headers: Headers;
}

class Input extends Uint8Array {
  override toString(_encoding?: string, start?: number, end?: number): string {
    return toByteString(this, start, end);
  }
}

function toHeaders(list: readonly string[]): Headers {
  if (list.length > 2 * MAX_HEADERS) throw new Error(`there are over ${MAX_HEADERS} headers`);
  const headers = new Headers();
  for (let at = 0; at < list.length; at += 2) headers.append(list[at], list[at + 1]);
  if (!/^chunked$/i.test(headers.get('transfer-encoding') ?? 'chunked'))
    throw new Error('Transfer-Encoding is not chunked');
  if (headers.has('transfer-encoding')) headers.delete('content-length');
  return headers;
}

/** Reads one HTTP/1 message, and no faster than it is asked for. Interim responses are passed over. */
export class HttpReader {
  readonly #parser: HttpParser;
  #head: MessageHead | undefined;
  readonly #pieces: Uint8Array[] = [];
  #complete = false;

  /** `bodiless` is for the response to HEAD. */
  constructor(
    readonly socket: Pick<HostSocket, 'read'>,
    kind: 'REQUEST' | 'RESPONSE',
    bodiless = false,
  ) {
    const head = ({
      method = '',
      target = '',
      status = 200,
      reason = '',
      minorVersion,
      headers,
    }: ParsedHead): 'bodiless' | 'last' | undefined => {
      if (this.#complete) return 'last';
      if (status >= 200 || status === 101)
        this.#head = { method, target, status, reason, minorVersion, headers: toHeaders(headers) };
      return bodiless ? 'bodiless' : undefined;
    };
    const body = ({ buffer, byteOffset, length }: Uint8Array): void =>
      void this.#pieces.push(new Uint8Array(buffer, byteOffset, length));
    const end = (): void => {
      this.#complete = this.#head !== undefined;
    };
    this.#parser = new HttpParser(kind, { head, body, end }, MAX_FRAMING_BYTES[kind]);
  }

  async head(): Promise<MessageHead> {
    while (!this.#head) await this.#advance();
    return this.#head;
  }

  /** The pieces of the body that have come since the last call. None means the end. */
  async pieces(): Promise<Uint8Array[]> {
    while (this.#pieces.length === 0 && !this.#complete) await this.#advance();
    return this.#pieces.splice(0);
  }

  async #advance(): Promise<void> {
    const { buffer, byteOffset, length } = await this.socket.read();
    if (length === 0) this.#parser.finish();
    const outcome = this.#parser.feed(new Input(buffer as ArrayBuffer, byteOffset, length));
    if (this.#complete) return;
    if (length === 0) throw new Error('the connection closed before the end of the message');
    if (outcome instanceof Error) throw outcome;
  }
}
