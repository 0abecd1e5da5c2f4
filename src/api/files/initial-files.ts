import type { ByteString } from '../../base/bytes.ts';
import * as is from '../../base/checks.ts';
import { type Data, ownBytes } from '../../base/data.ts';
import { describeErrno, ENOSPC, isErrno } from '../../base/errno.ts';
import { invalid, limitError } from '../../base/errors.ts';
import { normalPath, resolvePath } from '../../base/paths.ts';
import type { LoadedEntry } from '../../fs/image/system-image.ts';
import { S_IFDIR, S_IFREG, type Timestamp } from '../../fs/inode.ts';
import { Populator } from '../../fs/populate.ts';
import type { Volume } from '../../fs/volume.ts';
import type { HostSources } from '../host-sources.ts';

/** Text, bytes, null for a folder, a function that is called on first read, or the members of a folder. */
export type FileContent = Data | null | (() => Data | Promise<Data>) | InitialFiles;

export interface InitialFiles {
  readonly [path: string]: FileContent;
}

/** Writes the `files` option into a new volume. A relative path starts at `base`. With none, it only notes the lazy files. */
export function addInitialFiles(
  volume: Volume | undefined,
  time: Timestamp,
  sources: HostSources,
  base: ByteString,
  files: InitialFiles,
): void {
  const populator = volume && new Populator(volume, time);
  for (const [name, content] of Object.entries(files)) {
    is.check('each path in the option files', name, is.name);
    const path = resolvePath(base, name);
    const isFolder = content === null || Object.prototype.toString.call(content) === '[object Object]';
    if (!isFolder && typeof content !== 'function')
      is.check(`the content of ${name} in the option files`, content, is.data);
    const entry: LoadedEntry = isFolder
      ? { path, mode: S_IFDIR | 0o755 }
      : typeof content === 'function'
        ? {
            path,
            mode: S_IFREG | 0o644,
            source: sources.add(normalPath(base, name), async () => lazyBytes(name, await content())),
          }
        : { path, mode: S_IFREG | 0o644, bytes: ownBytes(content as Data) };
    const result = populator?.put(populator.volume.root, entry);
    if (volume && result === ENOSPC)
      throw volume.hasRoomFor(1, 0)
        ? limitError('fsBytes', volume.limits.bytes)
        : limitError('files', volume.limits.files);
    if (isErrno(result)) throw invalid(`cannot make ${name} of the option files: ${describeErrno(result).message}`);
    if (isFolder && content) addInitialFiles(volume, time, sources, path, content as InitialFiles);
  }
}

function lazyBytes(name: string, data: Data): Uint8Array {
  is.check(`what the function for ${name} gives`, data, is.data);
  return ownBytes(data);
}
