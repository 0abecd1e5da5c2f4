/** Times live forks, snapshots, checkpoints and stores in Node, through the worker, beside the same state built afresh. */
import { Sandbox, type SandboxOptions, type Store } from 'hermitsh';
import { installedPackages } from '../src/cli/optional-packages.ts';
import { report } from './support/report.ts';
import { figure, median, timeOnce } from './support/timing.ts';

type SetUp = (sandbox: Sandbox) => Promise<unknown>;

const ROUNDS = 41;
const FRESH_ROUNDS = 5;
const WARM_UP_ROUNDS = 400;
const SERVER: SandboxOptions = {
  programs: await installedPackages(),
  files: Object.fromEntries(Array.from({ length: 10_000 }, (_, n) => [`data/f${n}`, `file ${n}\n`])),
};

const say = async (sandbox: Sandbox, script: string): Promise<unknown> => (await sandbox.session('a')).exec(script);
const session: SetUp = (sandbox) => say(sandbox, 'cd /tmp; x=1; f() { echo $x; }');
const server: SetUp = (sandbox) =>
  say(sandbox, 'python3 -m http.server 8000 2> /dev/null & until curl -s localhost:8000/data/f1; do sleep 0.01; done');
const request: SetUp = async (sandbox) => (await sandbox.fetch(8000, '/data/f1')).text();
const kilobytes = (bytes: number): string => `${figure(bytes / 1000)} KB`;

async function prepared(setUp: SetUp, options?: SandboxOptions): Promise<Sandbox> {
  const sandbox = await Sandbox.create(options);
  await setUp(sandbox);
  return sandbox;
}

/** Disposing is not timed, nor is `between`. */
async function toMake(
  make: () => Promise<Sandbox>,
  rounds = ROUNDS,
  between?: () => Promise<unknown>,
): Promise<string> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) {
    await between?.();
    let made!: Sandbox;
    times.push(await timeOnce(async () => (made = await make())));
    await made.dispose();
  }
  return `${figure(median(times))} ms`;
}

/** The parent works between forks, so each has to copy its memory. */
async function forks(setUp: SetUp, use: SetUp, options?: SandboxOptions): Promise<string> {
  await using parent = await prepared(setUp, options);
  const fork = (): Promise<Sandbox> => parent.fork({ live: true });
  const used = (): Promise<Sandbox> => fork().then(async (copy) => use(copy).then(() => copy));
  const work = (): Promise<unknown> => use(parent);
  const afresh = await toMake(() => prepared(setUp, options), options ? FRESH_ROUNDS : ROUNDS);
  const first = await toMake(fork, ROUNDS, work);
  await toMake(fork, WARM_UP_ROUNDS, work);
  return `${first} at first, and ${await toMake(fork, ROUNDS, work)} once warm; with its first answer ${await toMake(used, ROUNDS, work)}; afresh ${afresh}`;
}

async function snapshots(setUp: SetUp, options?: SandboxOptions): Promise<string> {
  await using sandbox = await prepared(setUp, options);
  let snapshot!: Uint8Array;
  const taking = await timeOnce(async () => (snapshot = await sandbox.snapshot({ live: true })));
  const resume = (): Promise<Sandbox> => Sandbox.create({ programs: options?.programs, snapshot });
  return `${kilobytes(snapshot.length)}, taken in ${figure(taking)} ms and resumed in ${await toMake(resume, options ? FRESH_ROUNDS : ROUNDS)}`;
}

async function restores(options?: SandboxOptions): Promise<string> {
  await using sandbox = await prepared(session, options);
  const checkpoint = await sandbox.checkpoint();
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await timeOnce(() => sandbox.restore(checkpoint)));
  return `${figure(median(times))} ms`;
}

async function storedEcho(): Promise<string> {
  const echoes = 1000;
  let written = 0;
  const count = (record: Uint8Array): void => {
    written += record.length;
  };
  const store: Store = { load: () => [], append: count, replace: count };
  await using sandbox = await prepared(session, { store, live: true });
  written = 0;
  const took = await timeOnce(async () => {
    for (let round = 0; round < echoes; round++) await say(sandbox, `echo ${round}`);
  });
  return `${kilobytes(written / echoes)} written, rewrites included, in ${figure(took / echoes)} ms`;
}

await report({
  'Live fork of a session': () => forks(session, (sandbox) => say(sandbox, 'f')),
  'Live fork with a Python server and 10,000 files': () => forks(server, request, SERVER),
  'Live snapshot of an idle session': () => snapshots(session),
  'Live snapshot with a Python server and 10,000 files': () => snapshots(server, SERVER),
  'Restoring a checkpoint of a session': () => restores(),
  'Restoring a checkpoint of a session and 10,000 files': () => restores({ files: SERVER.files }),
  "A session's echo with a live store": storedEcho,
});
