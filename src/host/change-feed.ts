import { type ByteString, byteStringToText } from '../base/bytes.ts';
import type { Inode } from '../fs/inode.ts';
import type { Journal } from '../fs/journal.ts';
import { pathOf } from '../fs/locate.ts';
import type { Volume } from '../fs/volume.ts';
import type { SandboxLink } from './sandbox-link.ts';

/** Hears the sorted absolute paths that were made, changed or removed. A folder that moved stands for all below it. */
export type ChangeListener = (paths: string[]) => void;

function touchedPaths(volume: Volume, { changed }: Journal): string[] {
  const paths = new Set<string>();
  const add = (folder: Inode | undefined, name: ByteString): void => {
    const path = folder && pathOf(volume, folder);
    if (path) paths.add(byteStringToText(`${path === '/' ? '' : path}/${name}`));
  };
  for (const { ino, parent, name, entries } of changed) {
    for (const [member] of entries ?? []) add(volume.get(ino), member);
    const folder: Inode | undefined = volume.get(parent);
    if (!entries && folder?.entries?.get(name) === ino) add(folder, name);
  }
  return [...paths].sort();
}

/** Returns the function that stops it. */
export function followChanges(link: SandboxLink, listener: ChangeListener): () => void {
  const hear = (journal: Journal, volume: Volume): void => {
    const paths = touchedPaths(volume, journal);
    // What a listener throws is the listener's own uncaught error, and not the sandbox's.
    if (paths.length > 0) queueMicrotask(() => link.journalListeners.has(hear) && listener(paths));
  };
  link.keepCopy();
  link.journalListeners.add(hear);
  return () => void link.journalListeners.delete(hear);
}
