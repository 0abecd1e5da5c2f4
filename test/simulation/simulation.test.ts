import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { ROOT_INO, Volume } from '../../src/fs/volume.ts';
import { Runtime, type Sandbox } from '../../src/index.ts';
import { MemoryAccount } from '../../src/kernel/limits.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { world } from './world.ts';

vi.mock('#platform', async () => ({ platform: (await import('./world.ts')).world.platform }));
vi.mock('../../src/preview/preview.ts', () => ({}));
afterEach(() => void vi.restoreAllMocks());

const tolerate =
  (...codes: string[]) =>
  (error) =>
    codes.includes(error.code) ? undefined : Promise.reject(error);

/** Counts what is reachable, which must agree with the volume's own books. */
function checkVolume(volume: Volume) {
  const links = new Map<number, number>();
  const folders = [ROOT_INO];
  let bytes = 0;
  for (const ino of folders) {
    for (const child of volume.get(ino).entries?.values() ?? []) {
      const inode = volume.get(child);
      if (volume.system.get(child) === inode && !inode.isDirectory) continue;
      if (inode.isDirectory) folders.push(child);
      else if (!links.has(child)) bytes += inode.storedBytes;
      if (!inode.isDirectory) links.set(child, (links.get(child) ?? 0) + 1);
    }
  }
  for (const [ino, count] of links) expect(volume.get(ino).nlink).toBe(count);
  expect(volume.usage.bytes).toBe(bytes);
}

/** With nothing running, no kernel may hold anything. */
function checkKernels() {
  for (const { slot, alive } of world.workers) {
    for (const { kernel, jobs, awaited } of alive ? slot.sandboxes.values() : []) {
      expect([kernel.processes.size, kernel.memory.used, kernel.fifos.size, jobs.size, awaited]).toEqual([
        0, 0, 0, 0, 0,
      ]);
      checkVolume(kernel.volume);
    }
  }
}

/** Appends numbers in every way that there is, and checks that each acknowledged one is there, once and in order. */
async function client(sandbox: Sandbox) {
  const acknowledged: number[] = [];
  const append = (n: number) => `cp log next; echo ${n} | cat >> next; mv next log`;
  const ways = [
    (n: number) => sandbox.exec(append(n)),
    (n: number) => sandbox.exec(`sleep .01; ${append(n)}`, { timeoutMs: 1 + world.below(40) }),
    (n: number) => sandbox.fs.appendFile('log', `${n}\n`),
    async (n: number) => (await sandbox.spawn('bash', ['-c', append(n)])).wait(),
    async (n: number) => {
      await using session = await sandbox.session('s');
      await session.exec(append(n));
    },
    async (n: number) => {
      await sandbox.exec(append(n));
      await using copy = await sandbox.fork();
      expect((await copy.exec('tail -n1 log; rm log')).stdout).toBe(`${n}\n`);
    },
  ];
  for (let n = 1; n <= 8; n++) {
    await ways[world.below(ways.length)](n).then(() => acknowledged.push(n), tolerate('CRASHED', 'TIMEOUT'));
    await world.sleep(world.below(10));
  }
  return async () => {
    const found = (await sandbox.fs.readFile('log', 'utf8')).split('\n').slice(0, -1).map(Number);
    expect(found).toEqual([...new Set(found)].sort());
    expect(found).toEqual(expect.arrayContaining(acknowledged));
  };
}

test('under delays and crashes, every call is answered and no acknowledged write is lost', {
  timeout: FUZZ_TIMEOUT,
}, async () => {
  const simulate = async (seed: number) => {
    world.reset(seed);
    const runtime = new Runtime({ slots: 2 });
    const sandboxes = await Promise.all([1, 2, 3].map(() => runtime.create({ files: { log: '' } })));
    world.intercept = (message, worker) => (world.below(60) === 0 ? worker.crash() : message);
    const checks = await Promise.all(sandboxes.map(client));
    world.intercept = (message) => message;
    await world.sleep(100);
    for (const check of checks) await check();
    checkKernels();
    await runtime.dispose();
  };
  // A failure prints the seed that repeats it, as the counterexample.
  await fc.assert(
    fc.asyncProperty(fc.noShrink(fc.noBias(fc.nat())), (seed) => world.run(simulate(seed))),
    fuzzSettings(30),
  );
});

const WORK =
  'mkdir -p d/e; mkfifo p; cat keep > p & cat p | tee d/e/f > g; ln g h; ln -s g s; mv d m; echo $(ls m) >> g; rm -r m; wait';

/** Runs the work again and again, with `arm` making its Nth step of one kind fail, until there is no Nth. */
async function failEach(arm: (fails: () => boolean) => void) {
  for (let nth = 1; ; nth++) {
    let seen = 0;
    const attempt = async () => {
      const runtime = new Runtime({ slots: 1 });
      const sandbox = await runtime.create({ files: { keep: 'earlier' } });
      await sandbox.exec('cat /dev/null');
      arm(() => ++seen === nth);
      await sandbox.exec(WORK, { timeoutMs: 20_000 }).catch(tolerate('LIMIT', 'CRASHED', 'TIMEOUT'));
      vi.restoreAllMocks();
      world.intercept = (message) => message;
      await sandbox.exec('kill -9 -1');
      checkKernels();
      const before = await sandbox.snapshot();
      for (const worker of world.workers) worker.crash();
      await world.sleep(100);
      expect(await sandbox.snapshot(), "the host's copy").toEqual(before);
      expect((await sandbox.exec('cat keep')).stdout).toBe('earlier');
      await runtime.dispose();
    };
    world.reset(nth);
    await world
      .run(attempt())
      .catch((cause) => Promise.reject(new Error(`failing step ${nth}: ${cause.message}`, { cause })));
    if (seen < nth) return expect(seen).toBeGreaterThan(1);
  }
}

test('any one allocation may fail', () =>
  failEach((fails) => {
    const { reserve } = MemoryAccount.prototype;
    vi.spyOn(MemoryAccount.prototype, 'reserve').mockImplementation(function (this: MemoryAccount, bytes) {
      return !(bytes > 0 && fails()) && reserve.call(this, bytes);
    });
  }));

test('any one write may find no room', () =>
  failEach((fails) => {
    let full = false;
    vi.spyOn(Volume.prototype, 'hasRoomFor').mockImplementation((files, bytes) => {
      if (files <= 0 && bytes <= 0) return true;
      full ||= fails();
      return !full;
    });
  }));

test('any one message may be the last', () =>
  failEach((fails) => {
    world.intercept = (message, worker) => (fails() ? worker.crash() : message);
  }));

test('a damaged order harms no more than its own worker, and nothing acknowledged', {
  timeout: FUZZ_TIMEOUT,
}, async () => {
  const damage = (value: unknown, junk: unknown): unknown => {
    const keys = typeof value === 'object' && value && !ArrayBuffer.isView(value) ? Object.keys(value) : [];
    if (keys.length === 0 || world.below(4) === 0) return junk;
    const key = keys[world.below(keys.length)];
    return Object.assign(value as object, { [key]: damage((value as never)[key], junk) });
  };
  const simulate = async (seed: number, junk: unknown) => {
    world.reset(seed);
    const runtime = new Runtime({ slots: 1 });
    const sandbox = await runtime.create();
    await sandbox.exec('printf earlier > keep');
    world.intercept = (message, _, toWorker) => {
      if (!toWorker) return message;
      world.intercept = (later) => later;
      return damage(message, junk);
    };
    await sandbox
      .exec('cat', { stdin: 'x', env: { A: 'b' }, timeoutMs: 1000 })
      .catch((error) => expect(error.name).toBe('SandboxError'));
    await world.sleep(100);
    expect((await sandbox.exec('cat keep')).stdout).toBe('earlier');
    await runtime.dispose();
  };
  await fc.assert(
    fc.asyncProperty(fc.noBias(fc.nat()), fc.jsonValue({ maxDepth: 1 }), (seed, junk) =>
      world.run(simulate(seed, junk)),
    ),
    { ...fuzzSettings(100), endOnFailure: true },
  );
});
