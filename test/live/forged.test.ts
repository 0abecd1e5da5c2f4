import fc from 'fast-check';
import { Runtime, Sandbox, type SandboxOptions, type Session } from 'hermitsh';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { buildProbe } from '../support/probes.ts';
import { failureOf } from '../support/runtimes.ts';
import { forge } from './forge.ts';

const runtime = new Runtime({ slots: 1 });
const limits = { memoryBytes: 64 * 2 ** 20, processes: 32, fuel: 20_000_000 };
let options: SandboxOptions;
let snapshot: Uint8Array;
let pid: string;
let neighbour: Session;
let healthy: string;

/** It shares the slot, the system image and the pool of instances with every forgery. */
const checkUp = async () =>
  (await neighbour.exec('echo $kept; ls -lL /dev/null /proc /etc/passwd | grep -v " [0-9]*$"; cat /etc/passwd | cksum'))
    .stdout;

beforeAll(async () => {
  options = { ...(await buildProbe(new URL('held-state.c', import.meta.url))), runtime, limits };
  await using sandbox = await Sandbox.create(options);
  await (await sandbox.session('a')).exec('x=1; exec 5</etc/passwd; sleep 99 | cat &');
  await sandbox.startShell();
  const started = await sandbox.spawn('held-state');
  await (await started.stdout()).next();
  [snapshot, pid] = [await sandbox.snapshot({ live: true }), await started.id()];
  neighbour = await (await Sandbox.create({ ...options, deterministic: true })).session('a');
  await neighbour.exec('kept=yes');
  healthy = await checkUp();
});
afterAll(() => runtime.dispose());

/** Opens it and lets all its processes go on. Anything may fail, but only with an error of ours. */
async function use(bytes: Uint8Array) {
  const ours = (error) => expect(error).toMatchObject({ name: 'SandboxError' });
  const sandbox = await Sandbox.create({ ...options, snapshot: bytes }).catch((error) => {
    expect(error.code).toMatch(/^(INVALID_ARGUMENT|LIMIT)$/);
  });
  if (sandbox) {
    const signal = AbortSignal.timeout(300);
    const attached = sandbox.attach(pid).then(async (execution) => {
      await (await execution.stdin()).write('\n');
      await execution.wait();
    });
    const session = sandbox.session('a').then((found) => found.exec('kill %1; cat <&5 >/dev/null', { signal }));
    const calls = [attached, session, sandbox.attachShell(), sandbox.exec('ls -l /proc/*/fd', { signal })];
    const settled = Promise.all(calls.map((call) => call.catch(ours)));
    await Promise.race([settled, new Promise((resolve) => signal.addEventListener('abort', resolve))]);
    await sandbox.dispose();
    await settled;
  }
  expect(await checkUp()).toBe(healthy);
}

const placesIn = (holder): [object, string][] =>
  Object.keys(holder).flatMap((key) => [
    [holder, key] as [object, string],
    ...(typeof holder[key] === 'object' && holder[key] ? placesIn(holder[key]) : []),
  ]);

const value = fc.oneof(
  fc.nat(150),
  fc.constantFrom(-1, 0.5, 2 ** 31, 2 ** 53, 'Infinity', '-Infinity', 'NaN', true, null, undefined, [], {}),
  fc.constantFrom('', '/', '/proc', '/dev/null', '/etc/passwd', '/proc/self/fd', 'outline', 'pipe', 'inode', 'ported'),
);

test(
  'a forged snapshot is refused, or harms only its own sandbox',
  () =>
    fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(fc.nat(), value), { minLength: 1, maxLength: 3 }), (changes) =>
        use(
          forge(snapshot, ({ objects, outline, clock }) => {
            const places = placesIn({ objects, outline, clock })
              .slice(1)
              .filter(([, key]) => !/^(outline|clock)$/.test(key));
            for (const [at, forged] of changes) {
              const [holder, key] = places[(Math.imul(at, 0x9e3779b1) >>> 0) % places.length];
              holder[key] = forged;
            }
          }),
        ),
      ),
      { ...fuzzSettings(150), endOnFailure: true },
    ),
  FUZZ_TIMEOUT,
);

test(
  'so does one with forged memory or files',
  () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(fc.nat(), fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 20 }),
        fc.boolean(),
        (changes, inFiles) =>
          use(
            forge(snapshot, ({ blobs, index }) => {
              const targets = inFiles
                ? [index]
                : [...blobs].flatMap(([name, blob]) => (name.includes('.') ? [blob] : []));
              for (const [which, at, byte] of changes.slice(0, inFiles ? 1 : undefined)) {
                const target = targets[which % targets.length];
                target[at % target.length] = byte;
              }
            }),
          ),
      ),
      { ...fuzzSettings(40), endOnFailure: true },
    ),
  FUZZ_TIMEOUT,
);

const fieldsOf = (objects, kind: string) => objects.filter(([name]) => name === kind).map(([, fields]) => fields);

test.each([
  ['more memory than it says', ({ objects }) => Object.assign(fieldsOf(objects, 'process')[0], { memoryBytes: 1 })],
  [
    'descends from itself',
    ({ objects }) => Object.assign(fieldsOf(objects, 'process')[0], { parent: objects[0][1].processes[0] }),
  ],
  [
    'the inode of another',
    ({ objects }) =>
      Object.assign(fieldsOf(objects, 'terminal')[0], { inode: objects.findIndex(([, { imagePath }]) => imagePath) }),
  ],
  ['memoryBytes', ({ blobs }) => blobs.set('zeros', new Uint8Array(200 * 2 ** 20))],
  [
    'the same bytes',
    ({ objects }) => Object.assign(fieldsOf(objects, 'pipe')[0], { bytes: fieldsOf(objects, 'shell')[0].screen }),
  ],
  [
    "a shell's screen",
    ({ objects, blobs }) => blobs.set(fieldsOf(objects, 'shell')[0].screen, new Uint8Array(2 ** 20)),
  ],
  ['next inode number', (parts) => Object.assign(parts, { nextIno: 5 })],
])('a forgery is refused for: %s', async (cause, change) => {
  expect((await failureOf(Sandbox.create({ ...options, snapshot: forge(snapshot, change) }))).message).toMatch(cause);
});

test("a forgery cannot raise its processes' limits or fuel", async () => {
  const forged = forge(snapshot, ({ objects }) => {
    for (const process of fieldsOf(objects, 'process'))
      process.limits = Array(16).fill({ soft: 'Infinity', hard: 'Infinity' });
    fieldsOf(objects, 'session')[0].fuelLeft = 'Infinity';
  });
  await using sandbox = await Sandbox.create({ ...options, snapshot: forged });
  const session = await sandbox.session('a');
  expect((await session.exec('ulimit -Hu -Hn | grep -o "[0-9]*$"')).stdout).toBe('32\n4096\n');
  expect(await failureOf(session.exec('while :; do :; done'))).toMatchObject({ code: 'LIMIT' });
});

test('a snapshot holds nothing of a sandbox that had its instance before', async () => {
  await using first = await Sandbox.create(options);
  await first.exec('for i in {1..2000}; do a[i]=swordfish$i; done');
  await using second = await Sandbox.create(options);
  await second.session('a');
  expect(Buffer.from(await second.snapshot({ live: true })).includes('swordfish')).toBe(false);
});
