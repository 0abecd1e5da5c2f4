import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { EXTRAS } from '../../scripts/extras.ts';
import { filesIn } from '../../wasm/driver/cache.ts';
import { newProject, ownTool, pack, ROOT, run } from './consumer.ts';

const scratch = newProject();
afterAll(() => rmSync(scratch, { recursive: true }));

const [FROM_PACKAGE, FROM_ARCHIVE] = readFileSync(join(ROOT, 'NOTICE.md'), 'utf8').match(
  /(?<=```sh\n)[^`]+/g,
) as string[];
const sum = (path: string) => createHash('sha256').update(readFileSync(path)).digest('hex');
const programsIn = (root: string) =>
  filesIn(join(root, 'dist/programs'))
    .filter((name) => /\.(wasm|bin)$/.test(name))
    .map((name) => [name, sum(join(root, 'dist/programs', name))]);

test("the notice's commands build the same programs again from the npm package", { timeout: 1_800_000 }, async () => {
  await run(scratch, 'tar', '-xzf', await pack(scratch));
  const copy = join(scratch, 'package');
  rmSync(join(copy, 'dist/programs'), { recursive: true });
  await run(copy, 'sh', '-ec', `export npm_config_prefer_offline=true npm_config_audit=false\n${FROM_PACKAGE}`);
  expect(programsIn(copy)).toEqual(programsIn(ROOT));
  // Steps that the cache has spared would load these.
  await run(copy, 'npx', 'tsx', '-e', "import('./wasm/driver/train.ts')");
});

describe('the source archive', () => {
  const unpacked = join(scratch, 'hermitsh-sources');
  beforeAll(async () => {
    await run(
      scratch,
      'tar',
      '-xf',
      (await run(ROOT, 'npm', 'run', '-s', 'pack:sources', '--', '--without-extras', scratch)).trim(),
    );
    symlinkSync(join(ROOT, 'node_modules'), join(unpacked, 'node_modules'));
  });

  test('has, whole, the very revision of each source that a package names', async () => {
    const versions: string[] = [];
    for (const name of filesIn(join(unpacked, 'debian')).filter((path) => path.endsWith('.dsc'))) {
      const path = join(unpacked, 'debian', name);
      const text = readFileSync(path, 'utf8');
      const field = (key: string) => new RegExp(`^${key}: (.*)`, 'm').exec(text)?.[1] as string;
      versions.push(`${field('Source')} ${field('Version')}`);
      for (const [, expected, file] of text.matchAll(/^ (\w{64}) \d+ (\S+)$/gm))
        expect(sum(join(dirname(path), file)), file).toBe(expected);
    }
    // Crates and Python's libraries are source, in Debian's binary packages.
    for (const name of filesIn(join(unpacked, 'debian')).filter((path) => path.endsWith('.deb'))) {
      const query = ['-W', '--showformat=${source:Package} ${source:Version}', name];
      const [source, version] = (await run(join(unpacked, 'debian'), 'dpkg-deb', ...query)).split(' ');
      versions.push(`${source} ${version}`);
    }
    const read = (path: string) => JSON.parse(readFileSync(join(ROOT, path), 'utf8'));
    const optional = readdirSync(join(ROOT, 'packages'))
      .filter((name) => !EXTRAS.includes(name))
      .map((name) => read(`packages/${name}/dist/port.json`));
    for (const { sources } of [...read('dist/programs/manifest.json'), ...optional])
      expect(versions).toEqual(expect.arrayContaining(Object.entries(sources).map((pair) => pair.join(' '))));
  });

  test("holds nothing built, and the notice's command builds the same programs from it", {
    timeout: 1_800_000,
  }, async () => {
    expect(['dist', 'packages/node/dist'].filter((path) => existsSync(join(unpacked, path)))).toEqual([]);
    await run(unpacked, 'sh', '-ec', FROM_ARCHIVE);
    expect(programsIn(unpacked)).toEqual(programsIn(ROOT));
  });

  test('stands in for a mirror that has lost a source', async () => {
    const fetch = `import('./wasm/driver/recipes.ts').then((recipes) => recipes.sourceTreeOf('hostname')).then(console.log)`;
    const emptied = `XDG_CACHE_HOME=${scratch}/cache DEBIAN_MIRROR=copy:${scratch}/none`;
    const script = `${emptied} ${FROM_ARCHIVE.split(' ')[0]} "$0" -e "$1"`;
    expect(readdirSync((await run(unpacked, 'sh', '-c', script, ownTool('tsx'), fetch)).trim())).toContain(
      'hostname.c',
    );
  });
});
