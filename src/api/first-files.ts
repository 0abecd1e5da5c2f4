import type { ByteString } from '../base/bytes.ts';
import { timestampAt } from '../fs/inode.ts';
import type { Volume } from '../fs/volume.ts';
import type { MountTable } from '../host/mounts/mount-table.ts';
import { openSnapshot } from '../host/snapshots.ts';
import type { StoreWriter } from '../host/store.ts';
import type { EventLoop } from '../platform/types.ts';
import type { Determinism } from '../protocol/slot.ts';
import { addInitialFiles } from './files/initial-files.ts';
import type { HostSources } from './host-sources.ts';
import { determinismOf, type SandboxOptions } from './options.ts';

export interface FirstFiles {
  readonly deterministic: Determinism | undefined;
  readonly mounts: MountTable | undefined;
  /** Whether the store, if there is one, holds them already. */
  readonly isStored: boolean;
}

function hasMountPoints(volume: Volume): boolean {
  for (const { origin } of volume.inodes()) if (origin) return true;
  return false;
}

/** Fills a new volume from the options `store`, `snapshot`, `files` and `mounts`. */
export async function firstFiles(
  options: SandboxOptions,
  volume: Volume,
  store: StoreWriter | undefined,
  { sources, cwd, loop }: { sources: HostSources; cwd: ByteString; loop: EventLoop },
): Promise<FirstFiles> {
  const isRestored = store !== undefined && (await store.restore());
  const snapshot = isRestored ? undefined : options.snapshot;
  const deterministic = determinismOf(options, snapshot && (await openSnapshot(volume, snapshot, loop)));
  const needsMounts =
    Object.keys(options.mounts ?? {}).length > 0 || ((isRestored || snapshot) && hasMountPoints(volume));
  const time = timestampAt(deterministic?.epoch ?? Date.now());
  addInitialFiles(isRestored ? undefined : volume, time, sources, cwd, options.files ?? {});
  if (!needsMounts) return { deterministic, mounts: undefined, isStored: isRestored };
  const { MountTable } = await import('../host/mounts/mount-table.ts');
  const site = { volume, time, cwd, loop, deterministic: deterministic !== undefined, isFromStore: isRestored };
  const [mounts, isChanged] = await MountTable.open(options.mounts ?? {}, site);
  return { deterministic, mounts, isStored: isRestored && !isChanged };
}
