// Bodies that may be far larger than what the sandbox holds. Each is made no faster than the client reads it.

import type { Sandbox, Stats } from 'hermitsh';

const PART_BYTES = 1024 * 1024;
const PIECE_LENGTH = 64 * 1024;

function streamOf(parts: Iterator<Uint8Array> | AsyncIterator<Uint8Array>): ReadableStream<Uint8Array> {
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const { done, value } = await parts.next();
    if (done) controller.close();
    else controller.enqueue(value);
  };
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

/** A file's holes cost the sandbox nothing. The body breaks off if the file changes other than by growing. */
export async function fileBody(
  use: <T>(work: (sandbox: Sandbox) => Promise<T>) => Promise<T>,
  path: string,
  { size, ino, mtimeMs }: Stats,
): Promise<Uint8Array | ReadableStream<Uint8Array>> {
  const first = await use(({ fs }) => fs.read(path, 0, PART_BYTES));
  if (first.length < PART_BYTES) return first;
  async function* parts(): AsyncIterator<Uint8Array> {
    yield first;
    for (let at = PART_BYTES; at < size; at += PART_BYTES) {
      const length = Math.min(PART_BYTES, size - at);
      const [part, now] = await use(({ fs }) => Promise.all([fs.read(path, at, length), fs.stat(path)]));
      if (part.length < length || now.ino !== ino || (now.mtimeMs !== mtimeMs && now.size <= size))
        throw new Error(`${path} changed while it was being sent`);
      yield part;
    }
  }
  return streamOf(parts());
}

const isRecord = (value: unknown): value is object => (value as object | undefined)?.constructor === Object;

const isLong = (value: unknown): boolean =>
  typeof value === 'string' ? value.length > PIECE_LENGTH : isRecord(value) && Object.values(value).some(isLong);

function* jsonPieces(value: unknown): Iterable<string> {
  if (!isLong(value)) yield JSON.stringify(value);
  else if (typeof value === 'string') {
    yield '"';
    // The halves of a surrogate pair are escaped if they are parted, and JSON joins them again.
    for (let at = 0; at < value.length; at += PIECE_LENGTH)
      yield JSON.stringify(value.slice(at, at + PIECE_LENGTH)).slice(1, -1);
    yield '"';
  } else {
    const members = Object.entries(value as object).filter(([, member]) => member !== undefined);
    for (const [index, [name, member]] of members.entries()) {
      yield `${index === 0 ? '{' : ','}${JSON.stringify(name)}:`;
      yield* jsonPieces(member);
    }
    yield '}';
  }
}

/** As JSON, a script's output may be six times its size. */
export function jsonResponse(value: object, status = 200, headers: Record<string, string> = {}): Response {
  function* parts(): Iterator<Uint8Array> {
    const encoder = new TextEncoder();
    for (const piece of jsonPieces(value)) yield encoder.encode(piece);
  }
  const body = isLong(value) ? streamOf(parts()) : JSON.stringify(value);
  return new Response(body, { status, headers: { 'content-type': 'application/json', ...headers } });
}
