import { decodeText, encodeText } from './bytes.ts';

/** Long work, in steps of a few milliseconds at most. */
export type Steps<T> = Generator<void, T, void>;

/** What is needed of an event loop. */
interface Loop {
  soon(callback: () => void, keepAlive: boolean): void;
  preciseNow(): number;
}

const SLICE_MS = 10;
/** An edge runtime's clock stands still, so the steps are counted too. */
const MAX_STEPS_PER_SLICE = 256;
/** What one step may look at byte by byte. */
export const STEP_BYTES = 192 * 1024;

/** Does the work, and lets timers and messages in between slices of it. If one slice is enough, it answers at once. */
export function inSlices<T>(loop: Loop, steps: Steps<T>): T | Promise<T> {
  const first = steps.next();
  return first.done ? first.value : slice(loop, steps);
}

function slice<T>(loop: Loop, steps: Steps<T>): T | Promise<T> {
  const endsAt = loop.preciseNow() + SLICE_MS;
  for (let count = 0; count < MAX_STEPS_PER_SLICE && (count === 0 || loop.preciseNow() < endsAt); count++) {
    const step = steps.next();
    if (step.done) return step.value;
  }
  return nextTask(loop).then(() => slice(loop, steps));
}

export function atOnce<T>(steps: Steps<T>): T {
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}

export const nextTask = (loop: Loop): Promise<void> => new Promise((resolve) => loop.soon(resolve, true));

export function* piecesOf(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += STEP_BYTES) yield bytes.subarray(at, at + STEP_BYTES);
}

export function* concatInSteps(parts: readonly Uint8Array[]): Steps<Uint8Array> {
  const whole = new Uint8Array(parts.reduce((total, part) => total + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
    yield;
  }
  return whole;
}

const MAX_CONTINUATION_BYTES = 3;
/** Decoding is quick, and large strings cost the garbage collector less. */
export const UTF8_STEP_BYTES = 2 * 1024 * 1024;

/** Cuts between characters, so that the pieces decode to the same text as the whole. A decoder that streams is far slower. */
export function* utf8PiecesOf(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0, end = 0; at < bytes.length; at = end) {
    end = at + UTF8_STEP_BYTES;
    for (const last = end + MAX_CONTINUATION_BYTES; end < last && bytes[end] >> 6 === 2; ) end++;
    yield bytes.subarray(at, end);
  }
}

export function* decodeInSteps(pieces: Iterable<Uint8Array>, decode = decodeText): Steps<string> {
  let text = '';
  for (const piece of pieces) {
    text += decode(piece);
    yield;
  }
  return text;
}

const strictUtf8 = new TextDecoder('utf-8', { ignoreBOM: true, fatal: true });

/** Nothing, if the text would not give the same bytes back. */
export function* textIfExact(bytes: Uint8Array): Steps<string | undefined> {
  try {
    return yield* decodeInSteps(utf8PiecesOf(bytes), (piece) => strictUtf8.decode(piece));
  } catch {
    return undefined;
  }
}

export function* encodeInSteps(text: string): Steps<Uint8Array> {
  const parts: Uint8Array[] = [];
  for (let at = 0, end = 0; at < text.length; at = end) {
    end = at + STEP_BYTES;
    // The halves of a surrogate pair stay together.
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    parts.push(encodeText(text.slice(at, end)));
    yield;
  }
  return yield* concatInSteps(parts);
}

const ITEMS_PER_STEP = 1024;

export function* mapInSteps<Item, Result>(items: readonly Item[], change: (item: Item) => Result): Steps<Result[]> {
  const results: Result[] = [];
  for (const item of items) if (results.push(change(item)) % ITEMS_PER_STEP === 0) yield;
  return results;
}
