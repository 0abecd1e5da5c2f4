import { readdirSync, readFileSync } from 'node:fs';
import CRC32 from 'crc-32';
import fc from 'fast-check';
import { Runtime, Sandbox, SandboxError } from 'hermitsh';
import { afterAll, describe, expect, test } from 'vitest';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { onLinux } from '../support/oracle.ts';

const runtime = new Runtime({ workers: false });
afterAll(() => runtime.dispose());

const stored = (name: string) => readFileSync(new URL(name, import.meta.url), 'utf8');
const MAKE = stored('make.sh');
const DESCRIBE = stored('describe.sh');
const storedV1 = () => Buffer.from(stored('v1.base64'), 'base64');

async function output(sandbox: Sandbox, script: string) {
  const { stdout, stderr, exitCode } = await sandbox.exec(script, { encoding: 'bytes' });
  expect({ stderr: Buffer.from(stderr).toString(), exitCode }).toEqual({ stderr: '', exitCode: 0 });
  return Buffer.from(stdout).toString('latin1');
}

async function snapshotAfter(script: string, options = {}) {
  await using sandbox = await Sandbox.create({ runtime, deterministic: true, ...options });
  await output(sandbox, script);
  return await sandbox.snapshot();
}

const same = (a: Uint8Array, b: Uint8Array) => Buffer.compare(a, b) === 0;
const refusalOf = (snapshot: Uint8Array, limits = {}) =>
  Sandbox.create({ runtime, snapshot, limits }).then(
    () => 'opened',
    (error) => `${error.code}: ${error.message}`,
  );

function resealed(bytes: Uint8Array) {
  const copy = Buffer.from(bytes);
  copy.writeInt32LE(CRC32.buf(copy.subarray(0, -4)), copy.length - 4);
  return copy;
}

describe('a snapshot', () => {
  test.each([true, false])('keeps everything about the files (workers: %s)', async (workers) => {
    await using own = new Runtime({ workers });
    await using original = await own.create();
    await output(
      original,
      `${MAKE}\ntruncate -s 1T ~/huge; echo end >>~/huge; echo mid | dd of=~/huge bs=1M seek=9000 conv=notrunc status=none; touch /dev/null`,
    );
    const snapshot = await original.snapshot();
    expect(snapshot.length).toBeLessThan(1_000_000);
    await using restored = await own.create({ snapshot });
    expect(same(await restored.snapshot(), snapshot)).toBe(true);
    const look = `${DESCRIBE}\nstat -c '%n %h %b %s %x %y %z %u %g' * ~/huge ~ / /dev/null; tail -c4 ~/huge`;
    expect(await output(restored, look)).toBe(await output(original, look));
  });

  test.each(readdirSync(new URL('.', import.meta.url)).filter((name) => name.endsWith('.base64')))(
    'that was stored as %s opens to the tree that Linux makes',
    async (name) => {
      await using sandbox = await Sandbox.create({ snapshot: Buffer.from(stored(name), 'base64') });
      expect(await output(sandbox, DESCRIBE)).toBe(onLinux({ script: `(${MAKE})\n${DESCRIBE}` }).stdout);
    },
  );

  test('of the present version is written as it was stored', async () => {
    await using sandbox = await Sandbox.create({ snapshot: storedV1() });
    expect(same(await sandbox.snapshot(), storedV1())).toBe(true);
  });

  test('does not depend on the order in which files were made, or on what was loaded', async () => {
    const files = { '/a/b': 'one', '/a/c': async () => 'two', '/d': null, '/e/f': 'x'.repeat(300_000) };
    const reversed = Object.fromEntries(Object.entries({ ...files, '/a/c': 'two' }).reverse());
    const first = await snapshotAfter(':', { files });
    expect(same(first, await snapshotAfter('ls -R /usr /a >&-  2>&-; cat /a/c', { files: reversed }))).toBe(true);
    expect(same(first, await snapshotAfter('chmod 600 /a/b', { files }))).toBe(false);
  });

  test('holds nothing of the system, and keeps copies of programs and files that replace them', async () => {
    expect((await snapshotAfter(':')).length).toBeLessThan(100);
    const snapshot = await snapshotAfter('cp /usr/bin/bash mine', { files: { '/usr/bin/rev': 'echo replaced' } });
    await using sandbox = await Sandbox.create({ snapshot });
    expect(await output(sandbox, './mine -c "echo copy"; bash /usr/bin/rev')).toBe('copy\nreplaced\n');
  });

  test('lies under the option files, and does not keep the bytes that it was given', async () => {
    const snapshot = await snapshotAfter('echo old >a; echo old >b');
    await using sandbox = await Sandbox.create({ runtime, snapshot, files: { a: 'new\n' } });
    snapshot.fill(0);
    expect(await output(sandbox, 'cat a b')).toBe('new\nold\n');
  });

  test('is older than what a deterministic sandbox then writes', async () => {
    const snapshot = await snapshotAfter('sleep 3600; touch old');
    await using sandbox = await Sandbox.create({ snapshot, deterministic: true });
    expect(await output(sandbox, 'touch new; ls -t')).toBe('new\nold\n');
  });

  test('of a very deep tree opens', async () => {
    const nest =
      'p=$(printf "d/%.0s" {1..1500}); mkdir -p t/$p; for i in {1..9}; do mkdir -p n/$p; mv t n/$p; mv n t; done';
    const snapshot = await snapshotAfter(nest);
    await using sandbox = await Sandbox.create({ snapshot });
    expect(same(await sandbox.snapshot(), snapshot)).toBe(true);
  });

  test('names the lazy file that could not be loaded', async () => {
    await using sandbox = await Sandbox.create({ files: { '/a/b': () => Promise.reject(new Error('gone')) } });
    await expect(sandbox.snapshot()).rejects.toThrow('cannot load /a/b for the snapshot');
    await sandbox.dispose();
    await expect(sandbox.snapshot()).rejects.toMatchObject({ code: 'DISPOSED' });
  });
});

describe('opening refuses', () => {
  test('what is empty, foreign, newer or too long', async () => {
    expect(await refusalOf(new Uint8Array())).toBe('INVALID_ARGUMENT: the snapshot is empty');
    expect(await refusalOf(Buffer.from('PK\x03\x04'))).toMatch('not a hermitsh snapshot');
    expect(await refusalOf(storedV1().fill(4, 12, 13))).toMatch('version 4, which is newer');
    expect(await refusalOf(Buffer.concat([storedV1(), Buffer.of(0)]))).toMatch('corrupt');
  });

  test('every cut and every changed byte', async () => {
    const whole = storedV1();
    for (let at = 1; at < whole.length; at++) {
      expect(await refusalOf(whole.subarray(0, at))).toMatch('INVALID_ARGUMENT: the snapshot is cut short');
      whole[at] ^= 1 << (at % 8);
      expect(await refusalOf(whole)).toMatch(at < 32 ? 'INVALID_ARGUMENT' : 'corrupt: its checksum is wrong');
      whole[at] ^= 1 << (at % 8);
    }
  });

  test('what passes a limit, but not what just meets it', async () => {
    const snapshot = await snapshotAfter('printf 12345 >a; ln a b; ln -s xyz c');
    expect(await refusalOf(snapshot, { files: 3, fsBytes: 8 })).toBe('opened');
    expect(await refusalOf(snapshot, { files: 2 })).toMatch(/^LIMIT.*limits\.files/);
    for (const fsBytes of [4, 7]) expect(await refusalOf(snapshot, { fsBytes })).toMatch(/^LIMIT.*limits\.fsBytes/);
  });

  test('a damaged index under a right checksum, or else gives a sound tree', { timeout: FUZZ_TIMEOUT }, async () => {
    const whole = storedV1();
    const indexEnd = 32 + whole.readUInt32LE(24);
    const edit = fc.tuple(fc.noBias(fc.integer({ min: 24, max: indexEnd - 1 })), fc.nat(255));
    const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), async (edits) => {
      const damaged = Buffer.from(whole);
      for (const [at, byte] of edits) damaged[at] = byte;
      const opened = await Sandbox.create({ runtime, snapshot: resealed(damaged) }).catch((error) => error);
      if (opened instanceof Error) return opened instanceof SandboxError && /snapshot/.test(opened.message);
      await using sandbox: Sandbox = opened;
      const again = await sandbox.snapshot();
      await using second = await Sandbox.create({ runtime, snapshot: again });
      return same(await second.snapshot(), again);
    });
    await fc.assert(property, fuzzSettings(1000));
  });
});
