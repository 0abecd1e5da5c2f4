import { encodeText } from './bytes.ts';
import { concatInSteps, encodeInSteps, piecesOf, type Steps, UTF8_STEP_BYTES } from './slices.ts';

export type Data = string | ArrayBufferView | ArrayBuffer;
export type DataStream = ReadableStream<Data> | AsyncIterable<Data>;

export const viewBytes = (data: ArrayBufferView | ArrayBuffer): Uint8Array =>
  ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data);

/** Always a copy, so that the caller may reuse its buffer and we may transfer ours. */
export function ownBytes(data: Data): Uint8Array {
  return typeof data === 'string' ? encodeText(data) : viewBytes(data).slice();
}

/** docs/api.md promises that up to this many are copied before a call returns. */
const MOST_BYTES_AT_ONCE = 16 * 1024 * 1024;

export const isLong = (data: Data): boolean =>
  typeof data === 'string' ? data.length > UTF8_STEP_BYTES : data.byteLength > MOST_BYTES_AT_ONCE;

/** `ownBytes`, in one step unless the data is long. */
export function* ownInSteps(data: Data): Steps<Uint8Array> {
  if (!isLong(data)) return ownBytes(data);
  return yield* typeof data === 'string' ? encodeInSteps(data) : concatInSteps([...piecesOf(viewBytes(data))]);
}

/** A decoder for text that arrives in pieces. A byte-order mark is kept, as every other byte is. */
export function streamDecoder(): (bytes?: Uint8Array) => string {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  return (bytes) => decoder.decode(bytes, { stream: bytes !== undefined });
}

export interface ChunkSource {
  next(): Promise<{ done?: boolean; value?: Data }>;
  /** Says that no more is wanted. */
  cancel(): void;
}

/** Safari's streams are not iterable, and an iterator cannot be cancelled while it waits, so a reader is preferred. */
export function chunksOf(stream: DataStream): ChunkSource {
  const ignore = (): void => {};
  if ('getReader' in stream) {
    const reader = stream.getReader();
    return { next: () => reader.read(), cancel: () => void reader.cancel().catch(ignore) };
  }
  const iterator = stream[Symbol.asyncIterator]();
  return { next: () => iterator.next(), cancel: () => void iterator.return?.().catch(ignore) };
}
