import { platform } from '#platform';
import { type ByteString, textToByteString } from '../../base/bytes.ts';
import * as is from '../../base/checks.ts';
import { type Data, ownInSteps } from '../../base/data.ts';
import { describeErrno, ENOSPC, type Errno, isErrno } from '../../base/errno.ts';
import { invalid, limitError, messageOf, SandboxError } from '../../base/errors.ts';
import { normalPath, resolvePath } from '../../base/paths.ts';
import { inSlices, type Steps } from '../../base/slices.ts';
import { USERS } from '../../fs/credentials.ts';
import type { LoadedEntry } from '../../fs/image/system-image.ts';
import { S_IFDIR, S_IFLNK, S_IFREG, type Source, type Timestamp, timestampAt } from '../../fs/inode.ts';
import { type Changes, Populator } from '../../fs/populate.ts';
import type { Volume } from '../../fs/volume.ts';
import type { Programs } from '../../programs/packages.ts';
import type { HostSources } from '../host-sources.ts';
import { type FileAttributes, type FileEntry, isEntry } from './file-entries.ts';

/** Text, bytes, null for a folder, a function that is called on first read, the members of a folder, or `file` or `symlink`. */
export type FileContent = Data | null | (() => Data | Promise<Data>) | InitialFiles | FileEntry;

export interface InitialFiles {
  readonly [path: string]: FileContent;
}

const FILES_PER_STEP = 256;
const FOLDER = S_IFDIR | 0o755;

/** Ends an attempt that has come to a folder of the system's which the host has not loaded. */
class NotLoaded {
  constructor(readonly key: string) {}
}

/** Writes the `files` option into a volume. A relative path starts at `base`. With no volume, it only notes the lazy files. */
export async function addInitialFiles(
  volume: Volume | undefined,
  time: Timestamp,
  { sources, programs }: { sources: HostSources; programs: Programs },
  base: ByteString,
  files: InitialFiles,
): Promise<void> {
  const loaded = new Map<string, readonly LoadedEntry[]>();
  const membersOf = ({ key }: Source): readonly LoadedEntry[] => {
    if (!loaded.has(key)) throw new NotLoaded(key);
    return loaded.get(key) as readonly LoadedEntry[];
  };
  const populator = volume && new Populator(volume, time, membersOf);
  for (;;) {
    try {
      return await inSlices(platform.loop, putFiles(populator, sources, base, files));
    } catch (error) {
      if (!(error instanceof NotLoaded)) throw error;
      const members = await programs.load(error.key, true).catch((cause) => {
        throw new SandboxError('NOT_FOUND', `could not load ${error.key}: ${messageOf(cause)}`, { cause });
      });
      loaded.set(error.key, members as LoadedEntry[]);
    }
  }
}

function* putFiles(
  populator: Populator | undefined,
  sources: HostSources,
  base: ByteString,
  files: InitialFiles,
): Steps<void> {
  for (const [index, name] of Object.keys(files).entries()) {
    const given = files[name];
    if (index % FILES_PER_STEP === FILES_PER_STEP - 1) yield;
    is.check('each path in the option files', name, is.name);
    const path = resolvePath(base, name);
    const described = isEntry(given) && 'content' in given ? given : undefined;
    const content = described ? described.content : given;
    const entry = yield* entryFor(name, content, (load) => sources.add(normalPath(base, name), load));
    const inode = populator && made(populator.volume, name, populator.put(populator.volume.root, { ...entry, path }));
    if (content && entry.mode === FOLDER) yield* putFiles(populator, sources, path, content as InitialFiles);
    // After its members, which would change a folder's time.
    if (inode && described) made(populator.volume, name, populator.change(inode, changesFor(described.attributes)));
  }
}

function* entryFor(
  name: string,
  content: FileContent,
  addSource: (load: () => Promise<Uint8Array>) => Source,
): Steps<Omit<LoadedEntry, 'path'>> {
  if (isEntry(content) && 'target' in content)
    return { mode: S_IFLNK | 0o777, target: textToByteString(content.target) };
  if (typeof content === 'function')
    return { mode: S_IFREG | 0o644, source: addSource(async () => lazyBytes(name, await content())) };
  if (content === null) return { mode: FOLDER };
  if (Object.prototype.toString.call(content) !== '[object Object]') {
    is.check(`the content of ${name} in the option files`, content, is.data);
    return { mode: S_IFREG | 0o644, bytes: yield* ownInSteps(content as Data) };
  }
  if (Object.hasOwn(content as object, 'content') && Object.hasOwn(content as object, 'mode'))
    is.refuse(`${name} in the option files would be a folder; write file(content, { mode }) for a file with a mode`);
  return { mode: FOLDER };
}

function changesFor({ mode, mtime, owner }: FileAttributes): Changes {
  return {
    permissions: typeof mode === 'string' ? Number.parseInt(mode, 8) : mode,
    time: mtime === undefined ? undefined : timestampAt(new Date(mtime).getTime()),
    ownerId: owner && USERS[owner].user.real,
  };
}

function made<Result>(volume: Volume, name: string, result: Result | Errno): Result {
  if (result === ENOSPC)
    throw volume.hasRoomFor(1, 0)
      ? limitError('fsBytes', volume.limits.bytes)
      : limitError('files', volume.limits.files);
  if (isErrno(result)) throw invalid(`cannot make ${name} of the option files: ${describeErrno(result).message}`);
  return result;
}

function lazyBytes(name: string, data: Data): Uint8Array | Promise<Uint8Array> {
  is.check(`what the function for ${name} gives`, data, is.data);
  return inSlices(platform.loop, ownInSteps(data));
}
