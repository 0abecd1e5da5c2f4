import { concatBytes } from '../../base/bytes.ts';
import type { FetchTraits } from '../../platform/types.ts';
import type { HttpReader, MessageHead } from './http-reader.ts';
import { Refusal, shown } from './policy.ts';

/** A body of a known length up to this goes whole, which every fetch and every server can take. */
const WHOLE_BYTES = 1024 * 1024;

/** The bodies of one sandbox's unfinished requests. Even a fetch that streams may keep all that it has sent. */
export interface UploadAccount {
  readonly limit: number;
  used: number;
}

/** The body of a request through the gateway. */
export class Upload {
  /** Why it was cut off, if it was. */
  refusal: Refusal | undefined;
  /** Settles when no read of the socket is under way. */
  reading: Promise<unknown> | undefined;
  #taken = 0;
  #ended = false;

  constructor(
    readonly reader: HttpReader,
    readonly account: UploadAccount,
  ) {}

  async body(
    url: URL,
    { headers }: MessageHead,
    { streamsUploads, withLength }: Pick<FetchTraits, 'streamsUploads' | 'withLength'>,
  ): Promise<Uint8Array<ArrayBuffer> | ReadableStream<Uint8Array> | undefined> {
    const length = headers.has('transfer-encoding') ? undefined : Number(headers.get('content-length'));
    if (length === 0) return undefined;
    this.#checkRoom(url, length ?? 0);
    if (streamsUploads && (length ?? Infinity) > WHOLE_BYTES) {
      const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
        const bytes = await this.#next(url);
        if (bytes.length > 0) controller.enqueue(bytes);
        else controller.close();
      };
      const stream = new ReadableStream({ pull }, { highWaterMark: 0 });
      return length && withLength ? withLength(stream, length) : stream;
    }
    const parts: Uint8Array[] = [];
    do parts.push(await this.#next(url));
    while (parts[parts.length - 1].length > 0);
    return concatBytes(parts) as Uint8Array<ArrayBuffer>;
  }

  end(): void {
    this.#ended = true;
    this.account.used -= this.#taken;
  }

  async #next(url: URL): Promise<Uint8Array> {
    const pieces = this.#ended ? Promise.resolve([]) : this.reader.pieces();
    this.reading = pieces.catch(() => {});
    // A copy, since a piece would keep all the framing around it alive.
    const bytes = concatBytes(await pieces).slice();
    if (this.#ended) throw new Error('the response has ended');
    this.#checkRoom(url, bytes.length);
    this.#taken += bytes.length;
    this.account.used += bytes.length;
    return bytes;
  }

  #checkRoom(url: URL, bytes: number): void {
    const { used, limit } = this.account;
    if (used + bytes <= limit) return;
    this.refusal = new Refusal(403, `${shown(url)} is refused: uploads are over limits.memoryBytes (${limit})`);
    throw this.refusal;
  }
}
