import { type ByteString, concatBytes, fromByteString } from '../../base/bytes.ts';
import { SandboxError } from '../../base/errors.ts';
import { concatInSteps, inSlices, type Steps, textIfExact } from '../../base/slices.ts';
import { S_IFLNK, S_IFMT } from '../../fs/inode.ts';
import { type Base, nameOf } from '../../fs/mounted.ts';
import type { EventLoop } from '../../platform/types.ts';
import { conflictError } from './apply.ts';
import type { Comparison, Difference, Shown } from './differences.ts';
import { type HostRoot, isFolder } from './host-root.ts';

/** Runs a script in a sandbox of its own that has git, and gives its output. */
export type RunGit = (
  script: string,
  stdin: AsyncIterable<Uint8Array>,
  files: Record<string, Uint8Array>,
) => Promise<Uint8Array>;

const SCRIPT = `git init -q --bare --template= . &&
git -c pack.compression=0 -c fastimport.unpackLimit=0 fast-import --quiet --depth=0 &&
git diff-tree -p --binary --no-renames old new`;

/** `git apply` refuses a whole patch that touches a repository's own folder. */
const IN_GIT_FOLDER = /(^|\/)\.git(\/|$)/i;

export interface Side {
  readonly mode: number;
  readonly bytes: Uint8Array;
}

const FILES_PER_CHUNK = 128;
const BYTES_PER_CHUNK = 64 * 1024;

const quoted = (path: ByteString): string =>
  `"${path.replace(/[^ !#-[\]-~]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;

const gitMode = (mode: number): string => ((mode & S_IFMT) === S_IFLNK ? '120000' : mode & 0o100 ? '100755' : '100644');

/** Both paths are absolute. A patch of one file has that file's own name. */
export const nameInPatch = (path: ByteString, top: ByteString): ByteString =>
  path === top ? nameOf(path) : path.slice(top === '/' ? 1 : top.length + 1);

export const isPatchable = (name: ByteString): boolean => !IN_GIT_FOLDER.test(name);

/** The host's file as it was when the sandbox changed it, if that is still known. */
export function originalOf(root: HostRoot, path: ByteString, base: Base | undefined): Side | undefined {
  const bytes = root.originals.get(`${path} ${base?.digest}`);
  return bytes && { mode: Number.parseInt(base?.stamp as string, 10), bytes };
}

/** The patch is a string, so text in another encoding must go as binary. */
function* attributesFor(files: readonly [ByteString, Side][]): Steps<ByteString> {
  let lines = '';
  for (const [name, { bytes }] of files)
    if ((yield* textIfExact(bytes)) === undefined) lines += `${quoted(`/${name.replace(/[*?[\\]/g, '\\$&')}`)} -diff\n`;
  return lines;
}

/** Has git itself make a patch, so that its quoting, modes and binary hunks are those that `git apply` expects. */
export class GitPatch {
  readonly #sides: Record<'old' | 'new', [ByteString, Side][]> = { old: [], new: [] };

  constructor(readonly loop: EventLoop) {}

  /** `name` is the difference's in the patch. */
  async add(comparison: Comparison, difference: Difference, name: ByteString): Promise<void> {
    const { path, ours, theirs, base, isConflict } = difference;
    if (!isPatchable(name)) return;
    const { mount } = comparison;
    const sideOf = async (
      shown: Pick<Shown, 'mode' | 'target' | 'inode' | 'from' | 'hostBytes'> | undefined,
    ): Promise<Side | undefined> => {
      if (!shown || isFolder(shown)) return undefined;
      const parts = [fromByteString(shown.target)];
      if (!shown.target) for await (const bytes of comparison.contentsOf(shown)) parts.push(bytes);
      return { mode: shown.mode, bytes: await inSlices(this.loop, concatInSteps(parts)) };
    };
    let old: Side | undefined;
    if (isConflict && !isFolder(theirs)) {
      // A patch against the host's new version would silently undo that.
      old = originalOf(mount.root, path, base);
      if (!old && (base?.stamp || !ours || ours.hostBytes > 0)) throw conflictError([mount.display(path)]);
    } else
      old = await sideOf(theirs && { ...theirs, from: path, hostBytes: theirs.size }).catch(comparison.naming(path));
    this.put(name, old, await sideOf(ours).catch(comparison.naming(path)));
  }

  put(name: ByteString, old: Side | undefined, fresh: Side | undefined): void {
    if (old) this.#sides.old.push([name, old]);
    if (fresh) this.#sides.new.push([name, fresh]);
  }

  async write(runGit: RunGit): Promise<string> {
    const sides = this.#sides;
    const all = [...sides.old, ...sides.new];
    if (all.length === 0) return '';
    const attributes = await inSlices(this.loop, attributesFor(all));
    async function* stream(): AsyncIterable<Uint8Array> {
      for (const [branch, files] of Object.entries(sides)) {
        yield fromByteString(`commit refs/heads/${branch}\ncommitter <> 0 +0000\ndata 0\n`);
        let parts: Uint8Array[] = [];
        for (const [name, { mode, bytes }] of files) {
          parts.push(fromByteString(`M ${gitMode(mode)} inline ${quoted(name)}\ndata ${bytes.length}\n`));
          const isLarge = bytes.length >= BYTES_PER_CHUNK;
          if (!isLarge && parts.push(bytes) < FILES_PER_CHUNK) continue;
          yield concatBytes(parts);
          parts = [];
          if (isLarge) yield bytes;
        }
        yield concatBytes([...parts, fromByteString('\n')]);
      }
    }
    const output = await runGit(SCRIPT, stream(), { 'info/attributes': fromByteString(attributes) });
    const patch = await inSlices(this.loop, textIfExact(output));
    if (patch === undefined)
      throw new SandboxError('INVALID_ARGUMENT', 'a patch cannot hold a link whose target is not UTF-8');
    return patch;
  }
}
