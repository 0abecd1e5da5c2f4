import { expect, test } from 'vitest';
import { SystemImage } from '../../src/fs/image/system-image.ts';
import { S_IFDIR, S_IFREG } from '../../src/fs/inode.ts';

test('large lazy folders keep their own members, whichever is loaded first', () => {
  const paths = ['/usr/lib/a', '/usr/lib/b'];
  const numbers = [paths, paths.toReversed()].map((order) => {
    const assets = paths.map((path) => [path, S_IFDIR | 0o755, { kind: 'asset', key: path }] as const);
    const image = new SystemImage({ programs: [], links: [], assets });
    for (const path of order) {
      const members = Array.from({ length: 20_000 }, (_, at) => ({ path: `${at}`, mode: S_IFREG, target: path }));
      image.fill(image.at(path), members);
    }
    for (const path of paths) for (const at of [0, 19_999]) expect(image.at(`${path}/${at}`).target).toBe(path);
    return paths.map((path) => image.at(`${path}/19999`).ino);
  });
  expect(numbers[0]).toEqual(numbers[1]);
});
