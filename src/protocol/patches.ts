import { copyBytes, decodeText, encodeText, NO_BYTES } from '../base/bytes.ts';
import { FIRST_ANONYMOUS_INO, LAST_DATE, PID_MAX } from '../base/constants.ts';
import type { Steps } from '../base/slices.ts';
import { viewOf } from '../fs/formats/checksum.ts';
import { TRANSFER_STEP } from '../kernel/limits.ts';
import { check, checkRoom, Saved, Unsound } from '../kernel/state/saved.ts';
import type { SavedClock } from './live.ts';

/**
 * Saved processes as bytes, as docs/snapshots.md gives them: one patch or more, each of which says how some named blobs
 * differ from those before. The first differs from zeros, so memory that was never written takes no room.
 */

export type Blobs = ReadonlyMap<string, Uint8Array>;

/** `runs` has pairs of numbers: how many bytes stay, and how many of the patch's follow. */
type Change = readonly [name: string, length: number, runs: readonly number[]];

const LENGTH_BYTES = 4;
const BLOCK_WORDS = 8;
const BLOCK_BYTES = 4 * BLOCK_WORDS;
/** Copying a run takes about as long as copying this much. */
const BYTES_PER_RUN = 256;

const wordsOf = (bytes: Uint8Array): Int32Array => {
  const aligned = bytes.byteOffset % 4 === 0 ? bytes : bytes.slice();
  return new Int32Array(aligned.buffer, aligned.byteOffset, aligned.length >> 2);
};

/** Notes the blocks between two words that differ from `old`, or past its end from zeros. */
function compare(
  now: Int32Array,
  before: Uint8Array,
  old: Int32Array,
  from: number,
  to: number,
  changed: (at: number) => void,
): void {
  for (let at = from; at < to; at += BLOCK_WORDS) {
    const isShared = at + BLOCK_WORDS <= old.length;
    let bits = Number(!isShared && 4 * at < before.length);
    if (isShared) for (let word = at; word < at + BLOCK_WORDS; word++) bits |= now[word] ^ old[word];
    else for (let word = at; word < at + BLOCK_WORDS; word++) bits |= now[word];
    if (bits) changed(4 * at);
  }
}

/** The few bytes after the last whole block always count as changed. */
function* runsOf(blob: Uint8Array, before: Uint8Array): Steps<number[]> {
  const [now, old] = [wordsOf(blob), wordsOf(before)];
  const runs: number[] = [];
  let end = 0;
  const changed = (at: number, count = BLOCK_BYTES): void => {
    if (at === end && runs.length > 0) runs[runs.length - 1] += count;
    else runs.push(at - end, count);
    end = at + count;
  };
  const rest = blob.length % BLOCK_BYTES;
  const wholeBytes = blob.length - rest;
  for (let at = 0; at < wholeBytes; at += TRANSFER_STEP) {
    if (at > 0) yield;
    compare(now, before, old, at / 4, Math.min(wholeBytes, at + TRANSFER_STEP) / 4, changed);
  }
  if (rest) changed(wholeBytes, rest);
  return runs;
}

/** Packs the pieces of a blob that `runs` picks, or puts them back as far as the blob reaches. */
function* copyRuns(runs: readonly number[], blob: Uint8Array, packed: Uint8Array, unpacks: boolean): Steps<void> {
  let copied = 0;
  for (let run = 0, from = 0, at = 0; run + 1 < runs.length; from += runs[run + 1], at += runs[run + 1], run += 2) {
    from += runs[run];
    for (let done = 0; done < Math.min(runs[run + 1], blob.length - from); done += TRANSFER_STEP) {
      const count = Math.min(TRANSFER_STEP, runs[run + 1] - done, blob.length - from - done);
      if (unpacks) copyBytes(packed, at + done, blob, from + done, count);
      else copyBytes(blob, from + done, packed, at + done, count);
      copied += count + BYTES_PER_RUN;
      if (copied < TRANSFER_STEP) continue;
      copied = 0;
      yield;
    }
  }
}

export function* makePatch(clock: SavedClock, blobs: Blobs, before?: Blobs): Steps<Uint8Array> {
  const changes: Change[] = [];
  for (const [name, blob] of blobs) {
    const old = before?.get(name) ?? NO_BYTES;
    changes.push([name, blob.length, blob === old ? [] : yield* runsOf(blob, old)]);
  }
  const head = encodeText(JSON.stringify({ isFirst: !before, clock, changes }));
  let at = LENGTH_BYTES + head.length;
  const patch = new Uint8Array(changes.reduce((total, [, , runs]) => total + bytesIn(runs), at));
  viewOf(patch).setUint32(0, head.length, true);
  patch.set(head, LENGTH_BYTES);
  for (const [name, , runs] of changes) {
    yield* copyRuns(runs, blobs.get(name) as Uint8Array, patch.subarray(at), false);
    at += bytesIn(runs);
  }
  return patch;
}

const bytesIn = (runs: readonly number[]): number => runs.reduce((total, count, at) => total + (at % 2) * count, 0);

interface Patch {
  readonly head: Saved;
  readonly changes: readonly Change[];
  readonly bytes: Uint8Array;
}

export function parseSaved(json: Uint8Array): unknown {
  try {
    return JSON.parse(decodeText(json));
  } catch {
    throw new Unsound('it has text that is not JSON');
  }
}

function* patchesIn(all: Uint8Array): Generator<Patch, void, void> {
  for (let at = 0; at < all.length; ) {
    check(at + LENGTH_BYTES <= all.length, 'a patch has been cut short');
    const bytesAt = at + LENGTH_BYTES + viewOf(all).getUint32(at, true);
    const head = new Saved(parseSaved(all.subarray(at + LENGTH_BYTES, bytesAt)));
    const changes = head
      .records('changes')
      .map((change): Change => [change.text(0), change.int(1), change.list(2, (runs, run) => runs.int(run))]);
    at = changes.reduce((end, [, , runs]) => end + bytesIn(runs), bytesAt);
    check(at <= all.length, 'a patch has been cut short');
    yield { head, changes, bytes: all.subarray(bytesAt, at) };
  }
}

/** Whether it needs none before it. */
export const isFirstPatch = (patch: Uint8Array): boolean =>
  patchesIn(patch).next().value?.head.flag('isFirst') === true;

export function clockIn(patches: Uint8Array): SavedClock {
  const last = [...patchesIn(patches)].at(-1);
  check(last, 'it has no patch');
  const clock = last.head.record('clock');
  const [carried, determinism] = [clock.record('carried'), clock.recordIfAny('determinism')];
  const counters = carried.record('counters');
  return {
    savedAt: clock.number('savedAt', 0, Number.MAX_SAFE_INTEGER),
    determinism: determinism && {
      seed: determinism.int('seed', Number.MIN_SAFE_INTEGER),
      epoch: determinism.number('epoch', 0, LAST_DATE),
    },
    carried: {
      elapsed: carried.number('elapsed', 0, LAST_DATE),
      drawn: carried.int('drawn'),
      counters: {
        nextPid: counters.int('nextPid', 2, PID_MAX),
        nextAnonymousIno: counters.int('nextAnonymousIno', FIRST_ANONYMOUS_INO),
        nextEphemeralPort: counters.int('nextEphemeralPort'),
        scheduleDraws: counters.int('scheduleDraws'),
        authoritySeed: counters.text('authoritySeed'),
      },
    },
  };
}

/** The blobs as the last patch leaves them. Each is made once, so the time grows only with the patches and the result. */
export function* applyPatches(all: Uint8Array, maxBytes: number): Steps<Map<string, Uint8Array>> {
  const patches = [...patchesIn(all)];
  const last = patches.at(-1)?.changes ?? [];
  checkRoom(last.reduce((total, [, length]) => total + length, 0) <= maxBytes);
  const blobs = new Map(last.map(([name, length]) => [name, new Uint8Array(length)]));
  // What a later patch cuts off is zeros, even if the blob grows again.
  const lasting: Map<string, number>[] = [];
  for (let at = patches.length - 1; at >= 0; at--) {
    const later: Map<string, number> | undefined = lasting[at + 1];
    const kept = (name: string, length: number): number => (later ? Math.min(length, later.get(name) ?? 0) : length);
    lasting[at] = new Map(patches[at].changes.map(([name, length]) => [name, kept(name, length)]));
  }
  for (const [position, { changes, bytes }] of patches.entries()) {
    let at = 0;
    for (const [name, , runs] of changes) {
      const blob = blobs.get(name)?.subarray(0, lasting[position].get(name));
      if (blob) yield* copyRuns(runs, blob, bytes.subarray(at), true);
      at += bytesIn(runs);
    }
  }
  return blobs;
}
