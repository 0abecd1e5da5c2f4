import type { ByteString } from '../base/bytes.ts';
import { invalid, messageOf } from '../base/errors.ts';
import { timestampAt } from '../fs/inode.ts';
import type { Volume } from '../fs/volume.ts';
import type { MountTable } from '../host/mounts/mount-table.ts';
import { openSnapshot } from '../host/snapshots.ts';
import type { StoreWriter } from '../host/store.ts';
import type { EventLoop } from '../platform/types.ts';
import type { Resuming, SavedClock } from '../protocol/live.ts';
import { clockIn } from '../protocol/patches.ts';
import type { Carried, Determinism } from '../protocol/slot.ts';
import type { Blueprint } from './blueprint.ts';
import { addInitialFiles } from './files/initial-files.ts';
import { determinismOf, type SandboxOptions } from './options.ts';

export interface FirstFiles {
  readonly deterministic: Determinism | undefined;
  readonly mounts: MountTable | undefined;
  /** Whether the store, if there is one, holds them already. */
  readonly isStored: boolean;
  /** The processes of a live snapshot or store. */
  readonly saved: { readonly patches: Uint8Array; readonly carried: Carried; readonly how: Resuming } | undefined;
}

function hasMountPoints(volume: Volume): boolean {
  for (const { origin } of volume.inodes()) if (origin) return true;
  return false;
}

function savedClockIn(patches: Uint8Array): SavedClock {
  try {
    return clockIn(patches);
  } catch (error) {
    throw invalid(`the saved processes cannot be resumed: ${messageOf(error)}`);
  }
}

/** Fills a new volume from the options `store`, `snapshot`, `files` and `mounts`. */
export async function firstFiles(
  options: SandboxOptions,
  volume: Volume,
  store: StoreWriter | undefined,
  { blueprint, cwd, loop }: { blueprint: Blueprint; cwd: ByteString; loop: EventLoop },
): Promise<FirstFiles> {
  const isRestored = store !== undefined && (await store.restore());
  const snapshot = isRestored ? undefined : options.snapshot;
  const facts = snapshot && (await openSnapshot(volume, snapshot, loop));
  const patches = isRestored ? store.patches : facts?.patches;
  const clock = patches && savedClockIn(patches);
  const saved = clock && ({ patches, carried: clock.carried, how: isRestored ? 'store' : 'copy' } as const);
  const deterministic = determinismOf(options, facts && Math.ceil(facts.lastChange) * 1000, clock?.determinism);
  const needsMounts =
    Object.keys(options.mounts ?? {}).length > 0 || ((isRestored || snapshot) && hasMountPoints(volume));
  const time = timestampAt(deterministic ? deterministic.epoch + (clock?.carried.elapsed ?? 0) : Date.now());
  if (options.files) await addInitialFiles(isRestored ? undefined : volume, time, blueprint, cwd, options.files);
  if (!needsMounts) return { deterministic, mounts: undefined, isStored: isRestored, saved };
  const { MountTable } = await import('../host/mounts/mount-table.ts');
  const site = { volume, time, cwd, loop, deterministic: deterministic !== undefined, isFromStore: isRestored };
  const [mounts, isChanged] = await MountTable.open(options.mounts ?? {}, site);
  return { deterministic, mounts, isStored: isRestored && !isChanged, saved };
}
