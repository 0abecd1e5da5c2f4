import { serialize } from 'node:v8';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { AT_FDCWD, O_CREAT, O_NONBLOCK, O_PATH, O_RDWR, SIGPIPE } from '../../src/base/constants.ts';
import { ROOT_INO, Volume } from '../../src/fs/volume.ts';
import { Runtime, type Sandbox } from '../../src/index.ts';
import { calls } from '../../src/kernel/calls/index.ts';
import { Kernel } from '../../src/kernel/kernel.ts';
import { MemoryAccount } from '../../src/kernel/limits.ts';
import type { Process } from '../../src/kernel/process/process.ts';
import { NO_SIGNALS, SIG_IGN } from '../../src/kernel/process/signal-state.ts';
import { HostedSandbox } from '../../src/worker/hosted-sandbox.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { checkAccounts } from './accounts.ts';
import { world } from './world.ts';

vi.mock('#platform', async () => ({ platform: (await import('./world.ts')).world.platform }));
vi.mock('../../src/preview/preview.ts', () => ({}));
afterEach(() => void vi.restoreAllMocks());

// An error inside a step would pass for a crash, which the tests tolerate. So the first is kept for the end.
let drift: unknown;
const { step } = Kernel.prototype;
Kernel.prototype.step = function (this: Kernel) {
  const more = step.call(this);
  if (this.host instanceof HostedSandbox) drift ??= checkAccounts(this.host);
  return more;
};
world.afterEvent = () => {
  for (const { slot, alive } of world.workers)
    for (const sandbox of alive ? slot.sandboxes.values() : []) drift ??= checkAccounts(sandbox);
};
beforeEach(() => {
  drift = undefined;
});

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
  expect(drift).toBeUndefined();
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
    const runtime = new Runtime({ slots: 2, memoryBytes: seed % 2 ? 2 ** 30 : Infinity });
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

// O_PATH lets a pipe or a file be opened again after its last close.
test('whatever is opened, reopened, locked and closed, the accounts equal a recount', {
  timeout: FUZZ_TIMEOUT,
}, async () => {
  const actions: ((process: Process, fd: number, other: number) => unknown)[] = [
    (process) => calls.pipe2(process, O_NONBLOCK),
    (process) => calls.socketpair(process, 1, 1 | O_NONBLOCK, 0),
    (process) => calls.socket(process, 2, 1, 0),
    (process, fd) =>
      calls.openat(process, AT_FDCWD, ['/tmp/f', '/dev/ptmx', '/tmp/p'][fd % 3], O_RDWR | O_CREAT | O_NONBLOCK, 0o600),
    (process, fd) => calls.openat(process, AT_FDCWD, `/proc/self/fd/${fd}`, O_PATH, 0),
    (process, fd, other) => calls.openat(process, AT_FDCWD, `/proc/self/fd/${fd}`, (other % 3) | O_NONBLOCK, 0),
    (process, fd, other) => calls.dup3(process, fd, other, 0),
    (process, fd, other) => calls.write(process, fd, new Uint8Array(300_000), 0, 1 + other * 40_000),
    (process, fd, other) => calls.read(process, fd, new Uint8Array(300_000), 0, 1 + other * 40_000),
    (process, fd, other) =>
      calls.lockRecord(process, fd, 6, { type: other % 3, whence: 0, start: other, length: 9 - 2 * other, pid: 0 }),
    (process) => calls.unlinkat(process, AT_FDCWD, '/tmp/f', 0),
    (process, fd) => calls.close(process, fd),
    (process, fd) => calls.close(process, fd),
  ];
  const simulate = async (steps: number[][], memoryBytes: number) => {
    world.reset(1);
    await using runtime = new Runtime({ slots: 1, memoryBytes: 1 << 26 });
    const sandbox = await runtime.create({ limits: { memoryBytes } });
    await sandbox.exec('mkfifo /tmp/p');
    await sandbox.spawn('sleep', ['99']);
    const [hosted] = world.workers[0].slot.sandboxes.values();
    const [process] = hosted.kernel.processes.values();
    hosted.turn(() => {
      process.signals.setAction(SIGPIPE, { handler: SIG_IGN, flags: 0, mask: NO_SIGNALS });
      for (const [action, fd, other] of steps) {
        if (!process.exited) actions[action](process, fd, other);
        process.endCall();
        drift ??= checkAccounts(hosted);
      }
      hosted.kernel.killEverything();
    });
    await world.sleep(100);
    checkKernels();
  };
  const anyStep = fc.tuple(fc.nat(actions.length - 1), fc.nat(6), fc.nat(6));
  await fc.assert(
    fc.asyncProperty(
      fc.array(anyStep, { minLength: 80, maxLength: 200 }),
      fc.constantFrom(1 << 20, 1 << 24),
      (steps, memoryBytes) => world.run(simulate(steps, memoryBytes)),
    ),
    { ...fuzzSettings(60), endOnFailure: true },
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

test("a restore sends no files to the slot that keeps the checkpoint's, which lets go of them afterwards", async () => {
  world.reset(1);
  const runtime = new Runtime({ slots: 1 });
  const keptCount = () => world.workers.at(-1).slot.keptFiles.size;
  const work = async () => {
    const sandbox = await runtime.create({ files: { large: 'x'.repeat(1_000_000) } });
    const [first, second] = [await sandbox.checkpoint(), await sandbox.checkpoint()];
    const sentToRestore = async () => {
      let sent = 0;
      await sandbox.fs.writeFile('large', '');
      world.intercept = (message) => {
        sent += serialize(message).length;
        return message;
      };
      await sandbox.restore(first);
      world.intercept = (message) => message;
      expect((await sandbox.exec('wc -c < large')).stdout).toBe('1000000\n');
      return sent;
    };
    expect(await sentToRestore()).toBeLessThan(10_000);
    second.dispose();
    await world.sleep(100);
    expect(keptCount()).toBe(1);

    world.workers[0].crash();
    await world.sleep(100);
    expect(await sentToRestore()).toBeGreaterThan(1_000_000);
    await sandbox.checkpoint();
    await sandbox.dispose();
    await world.sleep(100);
    expect(keptCount()).toBe(0);
  };
  await world.run(work());
  await world.run(runtime.dispose());
});
