import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Archives } from '../../wasm/driver/archives.ts';
import type { LockedRevision } from '../../wasm/driver/source-lock.ts';

// The driver fixes its cache when it is imported, and these tests must leave the real one alone.
const top = mkdtempSync(join(tmpdir(), 'sources-'));
const cacheHome = process.env.XDG_CACHE_HOME;
vi.stubEnv('XDG_CACHE_HOME', top);
const { currentRevision, fetchSource } = await import('../../wasm/driver/archives.ts');
const { CACHE } = await import('../../wasm/driver/cache.ts');
const { requireDebian12, whenAptIsFree } = await import('../../wasm/driver/debian.ts');
const { Log } = await import('../../wasm/driver/log.ts');
const { compiled } = await import('../../wasm/driver/compile.ts');
const { allSources, loadRecipe } = await import('../../wasm/driver/recipes.ts');
const { LOCKED, suits } = await import('../../wasm/driver/source-lock.ts');
const { filesOfSource, sourceStage, substitutionNotice } = await import('../../wasm/driver/sources.ts');
vi.stubEnv('XDG_CACHE_HOME', cacheHome);

const source = { debian: 'demo', version: '1.0' };
const DIRECTORY = 'pool/main/d/demo';
const SEEN = '20250102T030405Z';
const log = new Log('demo', 'test', join(top, 'log'));
const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const gpg = (...args: string[]) => execFileSync('gpg', ['--homedir', top, '--batch', '-q', ...args], { stdio: 'pipe' });
const filesOf = (version: string) => ({
  [`demo_${version}.dsc`]: `dsc ${version}`,
  'demo_1.0.orig.tar.gz': 'upstream',
});

function write(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Makes a signed archive on disk that has these revisions. */
function archiveWith(root: string, ...versions: string[]) {
  const paragraphs = versions.map((version) => {
    const files = Object.entries(filesOf(version));
    for (const [name, text] of files) write(join(root, DIRECTORY, name), text);
    const sums = files.map(([name, text]) => ` ${sha256(text)} ${text.length} ${name}\n`).join('');
    return `Package: demo\nBinary: demo\nVersion: ${version}\nDirectory: ${DIRECTORY}\nChecksums-Sha256:\n${sums}`;
  });
  const index = paragraphs.join('\n');
  const suite = join(root, 'dists/bookworm');
  write(join(suite, 'main/source/Sources'), index);
  const binaries = versions
    .map((version) => {
      const [path, text] = [`${DIRECTORY}/demo-dev_${version}_all.deb`, `deb ${version}`];
      write(join(root, path), text);
      const file = `Filename: ${path}\nSize: ${text.length}\nSHA256: ${sha256(text)}`;
      return `Package: demo-dev\nArchitecture: all\nVersion: ${version}\n${file}\n`;
    })
    .join('\n');
  write(join(suite, 'main/binary-amd64/Packages'), binaries);
  const sums = `SHA256:\n ${sha256(index)} ${index.length} main/source/Sources
 ${sha256(binaries)} ${binaries.length} main/binary-amd64/Packages\n`;
  write(join(suite, 'Release'), `Codename: bookworm\nDate: Thu, 02 Jan 2025 00:00:00 UTC\nComponents: main\n${sums}`);
  gpg('--clearsign', '-o', join(suite, 'InRelease'), join(suite, 'Release'));
}

function world(onMirror: string[], inSnapshot: string[]) {
  const folder = mkdtempSync(join(top, 'world-'));
  archiveWith(join(folder, 'mirror'), ...onMirror);
  archiveWith(join(folder, 'snapshots/debian', SEEN), ...inSnapshot);
  const archives: Archives = {
    mirrors: { debian: `copy:${folder}/mirror` },
    snapshots: `copy:${folder}/snapshots`,
    keyring: join(top, 'keyring.gpg'),
  };
  const fetch = (wanted = locked) => fetchSource(source, wanted, archives, folder, log);
  return { folder, archives, fetch, read: (name: string) => readFileSync(join(folder, name), 'utf8') };
}

/** Serves a world over HTTP. Like Debian's, its snapshot archive redirects each file to a name that is its hash. */
async function served({ folder, archives }: ReturnType<typeof world>, failing?: RegExp) {
  const byHash = new Map<string, Buffer>();
  const server = createServer((request, response) => {
    const path = decodeURIComponent(request.url as string);
    if (failing?.test(path)) return void response.writeHead(403).end();
    if (byHash.has(path)) return void response.end(byHash.get(path));
    if (!existsSync(folder + path)) return void response.writeHead(404).end();
    const bytes = readFileSync(folder + path);
    if (!path.startsWith('/snapshots/')) return void response.end(bytes);
    const location = `/file/${sha256(`${bytes}`)}`;
    byHash.set(location, bytes);
    response.writeHead(302, { location }).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  vi.stubEnv('no_proxy', '127.0.0.1');
  onTestFinished(() => void server.close());
  const root = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { ...archives, mirrors: { debian: `${root}/mirror/` }, snapshots: `${root}/snapshots` };
}

const locked: LockedRevision = {
  version: '1.0-1',
  archive: 'debian',
  directory: DIRECTORY,
  files: Object.fromEntries(Object.entries(filesOf('1.0-1')).map(([name, text]) => [name, sha256(text)])),
  seen: SEEN,
};

beforeAll(() => {
  gpg('--passphrase', '', '--quick-generate-key', 'archive', 'ed25519', 'sign', 'never');
  gpg('--export', '-o', join(top, 'keyring.gpg'));
});
afterAll(() => {
  execFileSync('gpgconf', ['--homedir', top, '--kill', 'gpg-agent']);
  rmSync(top, { recursive: true });
});

describe('a locked source', () => {
  test.each([
    ['the mirror, though that has a newer one', ['1.0-1', '1.0-2'], []],
    ['the snapshot archive, when the mirror has moved on', ['1.0-2'], ['1.0-1']],
  ])('comes from %s', async (_, onMirror, inSnapshot) => {
    const { fetch, read } = world(onMirror, inSnapshot);
    expect(await fetch()).toEqual(locked);
    expect(read('demo_1.0-1.dsc')).toBe('dsc 1.0-1');
  });

  test.each([
    ['the mirror has moved on', undefined, '1.0-1+deb12u1~1'],
    ['the mirror refuses', /^\/mirror\//, '1.0-1+deb12u1~1'],
    ['the mirror has moved on and the snapshot archive refuses', /^\/snapshots\//, '1.0-2'],
  ])('comes over HTTP when %s', async (_, failing, expected) => {
    const version = '1.0-1+deb12u1~1';
    const files = Object.fromEntries(Object.entries(filesOf(version)).map(([name, text]) => [name, sha256(text)]));
    const made = world(['1.0-2'], [version]);
    const archives = await served(made, failing);
    const fetched = await fetchSource(source, { ...locked, version, files }, archives, made.folder, log);
    expect(fetched.version).toBe(expected);
    expect(made.read(`demo_${expected}.dsc`)).toBe(`dsc ${expected}`);
  });

  test('gives way to the current revision when no archive has it', async () => {
    const { fetch, read } = world(['1.0-10', '1.0-9'], []);
    expect(await fetch()).toMatchObject({ version: '1.0-10' });
    expect(read('demo_1.0-10.dsc')).toBe('dsc 1.0-10');
  });

  test('never gives way to another upstream version, or to an unsigned index', async () => {
    await expect(world(['1.1-1'], []).fetch()).rejects.toThrow('the recipe is for demo 1.0, but bookworm has 1.1-1');
    const { folder, fetch } = world(['1.0-2'], []);
    rmSync(join(folder, 'mirror/dists/bookworm/InRelease'));
    await expect(fetch()).rejects.toThrow('apt-get ended with status 100');
  });

  test('is refused if a file has another checksum', async () => {
    const { folder, fetch } = world(['1.0-1'], []);
    const files = { ...locked.files, 'demo_1.0-1.dsc': sha256('other') };
    await expect(fetch({ ...locked, files })).rejects.toThrow('does not have the checksums that are locked');
    write(join(folder, 'mirror', DIRECTORY, 'demo_1.0-1.dsc'), 'dsc 6.6-6');
    await expect(fetch()).rejects.toThrow('cannot download demo 1.0-1');
  });

  test('can be a binary package, which gives way in the same manner', async () => {
    const { archives, folder, read } = world(['1.0-10', '1.0-9'], []);
    const wanted = { ...locked, files: { 'demo-dev_1.0-1_all.deb': sha256('deb 1.0-1') } };
    const binary = { debian: 'demo-dev', version: '', isBinary: true };
    expect((await fetchSource(binary, wanted, archives, folder, log)).version).toBe('1.0-10');
    expect(read('demo-dev_1.0-10_all.deb')).toBe('deb 1.0-10');
  });

  test('is described by the index as the lock has it', async () => {
    const { seen: _, ...revision } = locked;
    expect(await currentRevision(source, world(['1.0-1'], []).archives, log)).toEqual(revision);
  });
});

describe('the lock', () => {
  const lock = LOCKED as Record<string, LockedRevision>;

  test('has each source that is used, at the version of its recipe, and no other', async () => {
    const sources = await allSources();
    expect(Object.keys(lock)).toEqual(sources.map(({ debian }) => debian));
    expect(sources.filter((used) => !suits(used, lock[used.debian]))).toEqual([]);
  });

  test.each([
    ['ripgrep', 'librust-memchr-dev'],
    ['ripgrep', 'rust-src'],
    ['python', 'python3-requests'],
  ])('has what %s is built from: a new revision of %s builds it again', async (name, binary) => {
    const recipe = await loadRecipe(name);
    const [before, revision] = [compiled(recipe).key, lock[binary]];
    onTestFinished(() => void Object.assign(lock, { [binary]: revision }));
    lock[binary] = { ...revision, files: { 'other.deb': sha256('other') } };
    expect(compiled(recipe).key).not.toBe(before);
  });

  test('is in the key of the cache, which names any substitute that it holds', async () => {
    await expect(filesOfSource(source)).rejects.toThrow('run npm run update:sources demo');
    lock.demo = locked;
    const before = sourceStage(source).key;
    lock.demo = { ...locked, version: '1.0-2', files: { 'demo_1.0-2.dsc': sha256('dsc 1.0-2') } };
    expect(sourceStage(source).key).not.toBe(before);

    lock.demo = { ...locked, files: { 'demo_1.0-1.dsc': sha256('gone') } };
    expect(substitutionNotice(source)).toBeUndefined();
    await filesOfSource(source, () => world(['1.0-3'], []).archives);
    expect(substitutionNotice(source)).toMatch(/^demo is built from 1\.0-3, as no archive gave the locked 1\.0-1/);
    delete lock.demo;
  });
});

describe('the build machine', () => {
  test.each([
    ['PRETTY_NAME="Ubuntu 24.04 LTS"\nID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"', 'Ubuntu 24.04 LTS'],
    ['PRETTY_NAME="Debian GNU/Linux 13 (trixie)"\nVERSION_ID="13"\nID=debian', 'Debian GNU/Linux 13 (trixie)'],
    ['', process.platform],
  ])('must be Debian 12: %j', (osRelease, name) => {
    const message = `The build needs Debian 12, not ${name}: use the dev container in .devcontainer.`;
    expect(() => requireDebian12(osRelease)).toThrow(new Error(message));
  });

  test('can be the dev container, which keeps the cache and is the image that the docs name', () => {
    const json = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
    const { image, mounts, remoteUser, postCreateCommand } = json('.devcontainer/devcontainer.json');
    const { engines, scripts } = json('package.json');
    const [, nodeMajor] = /^node:(\d+)-bookworm$/.exec(image) ?? [];
    expect(engines.node).toContain(`^${nodeMajor}.`);
    // The image has no sudo, and the build installs packages.
    expect(remoteUser).toBe('root');
    const cache = join('/root/.cache', relative(top, CACHE));
    expect(mounts).toEqual([`source=hermitsh-cache,target=${cache},type=volume`]);
    expect(scripts).toHaveProperty(postCreateCommand.replace('npm run ', ''));
    expect(readFileSync('docs/ports.md', 'utf8')).toContain(
      `hermitsh-cache:${cache} -w /hermitsh ${image} ${postCreateCommand}`,
    );
  });

  test('is waited for while its apt is busy', async () => {
    const lists = join(top, 'lists');
    mkdirSync(join(lists, 'partial'), { recursive: true });
    const hold = "import fcntl; fcntl.lockf(file := open('lock', 'w'), fcntl.LOCK_EX); print(flush=True); input()";
    const holder = spawn('python3', ['-c', hold], { cwd: lists });
    await once(holder.stdout, 'data');
    const said = vi.spyOn(console, 'error').mockImplementation(() => holder.stdin.end('\n'));
    const own = [
      `Dir::State::Lists=${lists}`,
      `Dir::Cache=${top}`,
      'Dir::Etc::SourceList=-',
      'Dir::Etc::SourceParts=-',
    ];
    const apt = ['env', 'LC_ALL=C', 'apt-get', '-qq', ...own.flatMap((option) => ['-o', option])];
    expect(await whenAptIsFree([...apt, 'update'])).toBe(true);
    expect(said.mock.calls).toEqual([[expect.stringMatching(/^waiting for apt: Could not get lock/)]]);
    expect(await whenAptIsFree([...apt, 'nonsense'])).toBe(false);
    said.mockRestore();
  });
});
