import { type ByteString, byteStringToText } from '../base/bytes.ts';
import type { Inode } from '../fs/inode.ts';
import type { Journal } from '../fs/journal.ts';
import { PATH_MAX } from '../fs/locate.ts';
import { isOnlyAWay } from '../fs/mounted.ts';
import { ROOT_INO, type Volume } from '../fs/volume.ts';
import type { MountTable } from './mounts/mount-table.ts';
import type { SandboxLink } from './sandbox-link.ts';

/** Hears the sorted absolute paths that were made, changed or removed. A folder that moved stands for all below it. */
export type ChangeListener = (paths: string[]) => void;

/** A path as text, and whether it stands for a longer one, which no call could take. */
type Place = readonly [path: string, isCut: boolean];

function placeIn([path, isCut]: Place, name: ByteString): Place {
  return isCut || path.length + name.length + 1 >= PATH_MAX
    ? [path, true]
    : [`${path}/${byteStringToText(name)}`, false];
}

function touchedPaths(volume: Volume, { changed }: Journal): string[] {
  const places = new Map<number, Place>([[ROOT_INO, ['', false]]]);
  const placeOf = (folder: Inode): Place => {
    const unknown: Inode[] = [];
    for (let at = folder; !places.has(at.ino); at = volume.get(at.parent)) unknown.push(at);
    for (const { ino, parent, name } of unknown.reverse()) places.set(ino, placeIn(places.get(parent) as Place, name));
    return places.get(folder.ino) as Place;
  };
  const paths = new Set<string>();
  const add = (folder: Inode | undefined, name: ByteString): void => {
    const member: Inode | undefined = volume.get(folder?.entries?.get(name) ?? 0);
    const isHostsFolder = member && (member.origin?.isTop || isOnlyAWay(member));
    if (folder?.nlink && !isHostsFolder) paths.add(placeIn(placeOf(folder), name)[0]);
  };
  for (const { ino, parent, name, entries } of changed) {
    for (const [member] of entries ?? []) add(volume.get(ino), member);
    const folder: Inode | undefined = volume.get(parent);
    if (!entries && folder?.entries?.get(name) === ino) add(folder, name);
  }
  return [...paths].sort();
}

/** Where changes are heard of. */
interface Followed {
  readonly link: SandboxLink;
  readonly mounts: MountTable | undefined;
  readonly restoreListeners: Set<ChangeListener>;
}

/** Returns the function that stops it. */
export function followChanges({ link, mounts, restoreListeners }: Followed, listener: ChangeListener): () => void {
  const tell = (paths: string[]): void => {
    // What a listener throws is the listener's own uncaught error, and not the sandbox's.
    if (paths.length > 0) queueMicrotask(() => link.journalListeners.has(hear) && listener([...paths]));
  };
  const hear = (journal: Journal, volume: Volume): void => tell(touchedPaths(volume, journal));
  link.keepCopy();
  link.journalListeners.add(hear);
  mounts?.server.listeners.add(tell);
  restoreListeners.add(tell);
  return () => {
    link.journalListeners.delete(hear);
    mounts?.server.listeners.delete(tell);
    restoreListeners.delete(tell);
  };
}
