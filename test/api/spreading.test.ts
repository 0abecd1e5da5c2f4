import fc from 'fast-check';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { Runtime, type SandboxOptions } from '../../src/index.ts';
import { SpreadTask } from '../../src/worker/remote/spread-task.ts';
import { COPIES } from '../live/support.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { onLinux } from '../support/native.ts';
import { workers } from '../support/visible-workers.ts';

vi.mock('#platform', () => import('../support/visible-workers.ts'));
vi.mock('../../src/preview/preview.ts', () => ({}));
afterEach(() => vi.restoreAllMocks());

const SPIN = 'while :; do :; done';
/** It keeps the sandbox's own slot busy, and makes too many calls to leave it. */
const BALLAST = '{ while :; do : > /dev/null; done; } > /dev/null 2>&1 & ballast=$!';

const poll = (look: () => unknown) => expect.poll(look, { timeout: 60_000, interval: 2 });

async function open(options?: SandboxOptions) {
  const runtime = new Runtime({ slots: 2 });
  onTestFinished(() => runtime.dispose());
  const sandbox = await runtime.create(options);
  const [hosted] = workers.at(-1).slot.sandboxes.values();
  const away = () => [...hosted.remoteTasks].filter((task) => task.place === 'away');
  const starts = vi.spyOn(SpreadTask.prototype, 'start');
  /** Starts `script` beside a busy process, and gives its pid once it has been spread. */
  async function spread(script: string) {
    const execution = await sandbox.spawn('bash', [
      '-c',
      `${BALLAST}; (${script}) & wait $!; s=$?; kill $ballast; exit $s`,
    ]);
    await poll(() => away().length).toBe(1);
    return { execution, pid: away()[0].process.pid };
  }
  return { runtime, sandbox, hosted, away, starts, spread };
}

/** Each stage computes for a while between its reads and writes. */
const SLOW = `awk '{ for (i = 0; i < 60; i++) n = (n * 31 + $1 + i) % 1000003; print n, $0 }'`;
const JOBS = [
  `${SLOW} in > out`,
  `${SLOW} < in >> out`,
  `cat in | ${SLOW} | cat > out`,
  `${SLOW} in | ${SLOW} > out`,
  `${SLOW} in | head -n 7000 > out`,
  `{ head -c 1000 > /dev/null; ${SLOW}; wc -c; } < in > out`,
  'cat in in in in in in | gzip -9n > out',
  'seq 60000 | xz -2e | xz -d > out',
  `awk '{ for (i = 0; i < 60; i++) n += i; print n > "out"; if (NR % 3000 == 0) { close("in2"); system("cat out | wc -l >> in2") } }' in; cat in2 >> out`,
];

test.each(JOBS)('wherever it runs, and whenever it is called home: %s', { timeout: FUZZ_TIMEOUT }, async (job) => {
  const script = `seq 15000 > in; ${BALLAST}; ${job}; kill $ballast; md5sum < out`;
  const { stdout } = onLinux({ script });
  const { sandbox, away, starts } = await open();
  const run = async (delays: number[]) => {
    let at = 0;
    let timer: NodeJS.Timeout;
    const recall = () => {
      for (const task of away()) task.recall();
      timer = setTimeout(recall, delays[at++ % delays.length]);
    };
    recall();
    const result = await sandbox.exec(`rm -f in2 out; ${script}`).finally(() => clearTimeout(timer));
    expect(result).toEqual({ stdout, stderr: '', exitCode: 0 });
  };
  await fc.assert(fc.asyncProperty(fc.array(fc.integer({ min: 5, max: 80 }), { minLength: 1 }), run), fuzzSettings(2));
  while (starts.mock.calls.length === 0) await run([1000]);
});

test('a spread process is seen to run, can be stopped, and takes signals', async () => {
  const { sandbox, spread, away } = await open();
  const { execution, pid } = await spread(`trap 'exit 42' USR1; ${SPIN}`);
  const row = async () => (await sandbox.processes()).find((process) => process.pid === pid);
  const ticks = async () => Number((await sandbox.exec(`cut -d' ' -f14 /proc/${pid}/stat`)).stdout);
  expect(await row()).toMatchObject({ state: 'running' });
  await poll(ticks).toBeGreaterThan(10);
  await sandbox.exec(`kill -STOP ${pid}`);
  await poll(() => away().length).toBe(0);
  expect(await row()).toMatchObject({ state: 'stopped' });
  await sandbox.exec(`kill -CONT ${pid}`);
  await poll(() => away().length).toBe(1);
  await sandbox.exec(`kill -USR1 ${pid}`);
  expect(await execution.wait()).toMatchObject({ exitCode: 42 });
});

test('an abort ends it, and frees the slot', async () => {
  const { runtime, sandbox, away, starts } = await open();
  for (const round of [1, 2]) {
    const controller = new AbortController();
    const call = sandbox.exec(`${SPIN} & ${SPIN}`, { signal: controller.signal });
    await poll(() => away().length).toBe(1);
    controller.abort();
    await expect(call).rejects.toMatchObject({ code: 'ABORTED' });
    expect(await sandbox.processes()).toEqual([]);
    expect(starts.mock.calls.length).toBeGreaterThanOrEqual(round);
  }
  expect(runtime.status().slots).toHaveLength(2);
});

test('its work counts against fuel and ulimit -t', async () => {
  const { sandbox, starts } = await open({ limits: { fuel: 3e7 } });
  await expect(sandbox.exec(`${SPIN} & ${SPIN}`)).rejects.toMatchObject({ code: 'LIMIT' });
  expect(starts).toHaveBeenCalled();
  const { spread } = await open();
  const { execution } = await spread(`ulimit -t 1; ${SPIN}`);
  expect(await execution.wait()).toMatchObject({ exitCode: 137 });
});

test.each([
  ['memoryBytes', '', /memoryBytes/],
  ['ulimit -v', 'ulimit -v 20000;', /^(?!.*memoryBytes)/s],
])('its heap is refused at %s as at home', async (_, limit, notice) => {
  const { sandbox, starts } = await open({ limits: { memoryBytes: 64 * 2 ** 20 } });
  const hog = `awk 'BEGIN { for (i = 0; i < 2e6; i++) n += i; s = sprintf("%100000000s", "") }'`;
  const { stderr, exitCode } = await sandbox.exec(`${BALLAST}; (${limit} ${hog}); s=$?; kill $ballast; exit $s`);
  expect(starts).toHaveBeenCalled();
  expect(stderr).toContain('Cannot allocate memory');
  expect(stderr).toMatch(notice);
  expect(exitCode).toBe(2);
});

test('a live fork has it, and the original goes on', async () => {
  const { sandbox, spread } = await open();
  const { execution, pid } = await spread(`trap 'echo $((n > 0)) > result; exit 3' USR1; while :; do ((n++)); done`);
  const copy = await sandbox.fork({ live: true });
  const finish = `kill -USR1 ${pid}; until [ -s result ]; do sleep 0.01; done; cat result`;
  expect((await copy.exec(finish)).stdout).toBe('1\n');
  expect((await sandbox.exec(`ls; ${finish}`)).stdout).toBe('1\n');
  expect(await execution.wait()).toMatchObject({ exitCode: 3 });
});

test.each(Object.entries(COPIES))('a %s has all that it has read and written in the other slot', async (_, copyOf) => {
  const job = `seq 60000 | ${SLOW} | cat > out`;
  const { stdout } = onLinux({ script: `${job}; md5sum < out` });
  const { runtime, sandbox, away } = await open();
  await sandbox.exec(`{ ${BALLAST}; ${job}; kill $ballast; touch done; } > /dev/null 2>&1 &`);
  await poll(() => away().some(({ process }) => process.name === 'awk')).toBe(true);
  const copy = await copyOf(sandbox, (options) => runtime.create(options));
  const finish = 'until [ -e done ]; do sleep 0.05; done; md5sum < out';
  for (const each of new Set([copy, sandbox])) expect((await each.exec(finish)).stdout).toBe(stdout);
});

test('a restore ends one that began later, and frees the slot', async () => {
  const { runtime, sandbox, spread, starts } = await open();
  const before = await sandbox.checkpoint();
  const { execution } = await spread(SPIN);
  const ended = expect(execution.wait()).rejects.toMatchObject({ code: 'ABORTED' });
  await sandbox.restore(before);
  await ended;
  expect(await sandbox.processes()).toEqual([]);
  starts.mockClear();
  await sandbox.spawn('bash', ['-c', `${SPIN} & ${SPIN}`]);
  await poll(() => starts.mock.calls.length).toBeGreaterThan(0);
  expect(runtime.status().slots).toHaveLength(2);
});

test('losing the other slot is losing a worker', async () => {
  const { sandbox, away } = await open();
  await sandbox.exec('echo kept > f');
  const call = sandbox.exec(`${SPIN} & ${SPIN}`);
  await poll(() => away().length).toBe(1);
  workers.at(-1).lose('a test');
  await expect(call).rejects.toMatchObject({ code: 'CRASHED', message: expect.stringContaining('a test') });
  expect((await sandbox.exec('cat f; ls -d /proc/[0-9]* | wc -l')).stdout).toMatch(/^kept\n[123]\n$/);
});

test('another sandbox gets the slot back, and keeps it while it works', async () => {
  const { runtime, spread, away, starts } = await open();
  await spread(SPIN);
  const lent = workers.at(-1).slot;
  const other = await runtime.create();
  await other.spawn('bash', ['-c', SPIN]);
  await poll(() => away().length).toBe(0);
  expect(lent.sandboxes.size).toBe(1);
  starts.mockClear();
  await other.exec('sleep 0.3');
  expect(starts).not.toHaveBeenCalled();
});

test('nproc and /proc count the slots that can work at once', async () => {
  const script = `nproc; nproc --all; awk '/^processor/ { n++ } /^cpu[0-9]/ { m++ } END { print n, m }' /proc/{cpuinfo,stat}`;
  const countIn = async (slots: number, options?: SandboxOptions) => {
    await using runtime = new Runtime({ slots });
    return (await (await runtime.create(options)).exec(script)).stdout;
  };
  for (const slots of [2, 5]) expect(await countIn(slots)).toBe('2\n2\n2 2\n');
  expect(await countIn(1)).toBe('1\n1\n1 1\n');
  expect(await countIn(2, { deterministic: true })).toBe('1\n1\n1 1\n');
});

test('a deterministic sandbox keeps to one slot', async () => {
  const { runtime, sandbox } = await open({ deterministic: true });
  await sandbox.exec(`seq 15000 > in; ${SLOW} in > a & ${SLOW} in > b; wait`);
  expect(runtime.status().slots).toHaveLength(1);
});
