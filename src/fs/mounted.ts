import { type Inode, type Source, type Timestamp, timestampAt } from './inode.ts';
import { ROOT_INO, type Volume } from './volume.ts';

/**
 * A mounted folder keeps its source for good, so that it can be listed again. A mounted file keeps it for as long as its
 * contents stay on the host.
 */
export interface MountSource extends Source {
  readonly kind: 'mount';
  /** Which of the sandbox's mounts. */
  readonly mount: number;
  readonly writable: boolean;
  /** How much of the host's history of a folder its entries reflect. Absent until it has been listed. */
  readonly version?: number;
}

export const MOUNT_ROOT_KEY = '0';

export const mountSourceOf = ({ source }: Pick<Inode, 'source'>): MountSource | undefined =>
  source?.kind === 'mount' ? (source as MountSource) : undefined;

export const isMountPoint = (inode: Inode): boolean => mountSourceOf(inode)?.key === MOUNT_ROOT_KEY;

/** Whether a mounted inode has all that it needs in the sandbox, although it keeps its source. */
export const isComplete = (inode: Inode): boolean =>
  mountSourceOf(inode) !== undefined && (inode.isDirectory ? mountSourceOf(inode)?.version !== undefined : !inode.data);

/** The source of the nearest mounted folder at or above `folder`. */
export function mountAround(volume: Volume, folder: Inode): MountSource | undefined {
  let at: Inode | undefined = folder;
  while (at && !mountSourceOf(at) && at.ino !== ROOT_INO) at = volume.get(at.parent);
  return at && mountSourceOf(at);
}

/**
 * The kernel's times are whole microseconds, and every change sets ctime. So a ctime with one nanosecond more marks an
 * inode that is still as the host gave it.
 */
export function untouchedCtime(milliseconds: number): Timestamp {
  const { sec, nsec } = timestampAt(milliseconds);
  return { sec, nsec: nsec + 1 };
}

export const isUntouched = ({ ctime }: Pick<Inode, 'ctime'>): boolean => ctime.nsec % 1000 === 1;
