import { atOnce } from '../../src/base/slices.ts';
import { frame, unframe } from '../../src/fs/formats/snapshot-format.ts';
import { applyPatches, clockIn, makePatch } from '../../src/protocol/patches.ts';

/** A live snapshot with a right checksum, whose processes `change` has altered. */
export function forge(snapshot: Uint8Array, change: (parts) => void) {
  const { index, contents, live } = atOnce(unframe(snapshot, Infinity));
  const blobs = atOnce(applyPatches(live.patches, Infinity));
  const [objects, outline] = ['objects', 'outline'].map((name) => JSON.parse(`${Buffer.from(blobs.get(name))}`));
  const parts = { objects, outline, blobs, clock: clockIn(live.patches), index: index.slice(), nextIno: live.nextIno };
  change(parts);
  for (const name of ['objects', 'outline']) blobs.set(name, Buffer.from(JSON.stringify(parts[name])));
  const patches = atOnce(makePatch(parts.clock, blobs));
  // biome-ignore lint/correctness/useYield: it has only one step.
  function* fill(space: Uint8Array) {
    space.set(contents);
  }
  return atOnce(frame([parts.index], true, contents.length, fill, { patches, nextIno: parts.nextIno }));
}
