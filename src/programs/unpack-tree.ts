import { unpackTar } from 'modern-tar';
import { textToByteString } from '../base/bytes.ts';
import type { LoadedEntry } from '../fs/image/system-image.ts';
import { S_IFDIR, S_IFLNK, S_IFREG } from '../fs/inode.ts';

export async function unpackTree(archive: Uint8Array): Promise<LoadedEntry[]> {
  const members = await unpackTar(
    new Blob([archive as BlobPart]).stream().pipeThrough(new DecompressionStream('gzip')),
  );
  return members.map(({ header: { name: path, type, mode = 0o644, linkname = '' }, data }) => ({
    path: textToByteString(path),
    mode: (type === 'directory' ? S_IFDIR : type === 'symlink' ? S_IFLNK : S_IFREG) | mode,
    bytes: type === 'file' ? data : undefined,
    target: textToByteString(linkname),
  }));
}
