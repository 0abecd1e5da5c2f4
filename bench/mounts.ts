/** Times `grep -r` over a folder of this machine, mounted by us and by just-bash, and then calls on a very large mount. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Runtime, Sandbox } from 'hermitsh';
import { Bash, OverlayFs } from 'just-bash';
import { figure, median, printTable, timeOnce } from './support/timing.ts';

const FILES = 10_000;
const ROUNDS = 5;
const SCRIPT = 'grep -r needle . | wc -l';
const NEEDLES = FILES / 100;

/** Files of about 2 KB, two folders deep. */
function makeTree(filesPerFolder: number): string {
  const root = fs.mkdtempSync(join(tmpdir(), 'bench-mounts-'));
  for (let file = 0; file < FILES; file++) {
    const number = Math.floor(file / filesPerFolder);
    const folder = join(root, `a${number % 10}`, `b${number}`);
    fs.mkdirSync(folder, { recursive: true });
    const text = `export const value${file} = compute(${file}, 'some ordinary text');\n`.repeat(35);
    fs.writeFileSync(join(folder, `${file}.ts`), file % 100 === 0 ? `${text}needle\n` : text);
  }
  return root;
}

function mounting(workers: boolean): (root: string) => Promise<string> {
  const runtime = new Runtime({ workers });
  return async (root: string): Promise<string> => {
    await using sandbox = await Sandbox.create({ runtime, mounts: { '/repo': { fs, root } }, cwd: '/repo' });
    return (await sandbox.exec(SCRIPT)).stdout;
  };
}

/** Each round starts from a new mount. */
const contenders: Record<string, (root: string) => Promise<string>> = {
  worker: mounting(true),
  inline: mounting(false),
  'just-bash': async (root: string): Promise<string> =>
    (await new Bash({ fs: new OverlayFs({ root, mountPoint: '/repo' }), cwd: '/repo' }).exec(SCRIPT)).stdout,
};

const rows: string[][] = [];
for (const filesPerFolder of [10, 100]) {
  const root = makeTree(filesPerFolder);
  const medians: number[] = [];
  for (const [name, run] of Object.entries(contenders)) {
    const times: number[] = [];
    const checked = async (): Promise<void> => {
      if (Number(await run(root)) !== NEEDLES) throw new Error(`${name} gave the wrong output`);
    };
    for (let round = 0; round < ROUNDS; round++) times.push(await timeOnce(checked));
    medians.push(median(times));
  }
  rows.push([`${filesPerFolder} a folder`, ...medians.map(figure), `${figure(medians[2] / medians[0])}x`]);
  fs.rmSync(root, { recursive: true });
}
printTable([`grep -r over ${FILES} files, ms`, ...Object.keys(contenders), 'just-bash / worker'], rows);

const LARGE_FILES = 300_000;

async function medianOf(rounds: number, run: (round: number) => Promise<unknown>): Promise<string> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) times.push(await timeOnce(() => run(round)));
  return figure(median(times));
}

/** All in one folder, which is the worst case. */
async function timeLargeMount(root: string, writable: boolean): Promise<Record<string, string>> {
  const open = (): Promise<Sandbox> => Sandbox.create({ mounts: { '/repo': { fs, root, writable } }, cwd: '/repo' });
  await using sandbox = await open();
  const run = async (script: string): Promise<void> => {
    const { exitCode, stderr } = await sandbox.exec(script);
    if (exitCode !== 0) throw new Error(`${script}: ${stderr}`);
  };
  const times = {
    'create, and cat one file': await medianOf(21, async (round) => {
      await using fresh = await open();
      await fresh.exec(`cat ${round + 1}`);
    }),
    'Append to an empty file': await medianOf(101, () => run('echo line >> empty')),
    'Append to a 2 GB file': await medianOf(101, () => run('echo line >> large')),
    '10,000 appends in a loop': await medianOf(3, () => run('for n in {1..10000}; do echo $n >> log; done')),
    'Write 100 MB': await medianOf(3, () => run('head -c 100M /dev/zero > written')),
    'Make and remove 1,000 files': await medianOf(3, () => run('mkdir d; touch d/{1..1000}; rm -r d')),
    'git init, and commit 1,000 files': await medianOf(3, (round) =>
      run(`mkdir git${round}; cd git${round}; for n in {1..1000}; do echo $n > $n; done
        git init -q; git add .; git -c user.name=A -c user.email=a@example.test commit -qm one`),
    ),
    'List the folder': await medianOf(1, () => run('ls -f | wc -l')),
    'changes()': await medianOf(3, () => sandbox.changes()),
  };
  if (writable) return times;
  return {
    ...times,
    'diff() of 1,000 files': await medianOf(3, () => sandbox.diff({ path: 'git0' })),
    'apply() of 1,000 files': await medianOf(1, () =>
      sandbox.apply({ paths: ['git0/1', ...Array.from({ length: 999 }, (_, at) => `git0/${at + 2}`)] }),
    ),
  };
}

const large = fs.mkdtempSync(join(tmpdir(), 'bench-mounts-'));
execFileSync('sh', ['-c', `seq ${LARGE_FILES} | xargs touch empty; truncate -s 2G large`], { cwd: large });
const ordinary = await timeLargeMount(large, false);
fs.rmSync(join(large, 'git0'), { recursive: true });
const writable = await timeLargeMount(large, true);
fs.rmSync(large, { recursive: true });
printTable(
  [`On a mount of ${LARGE_FILES} files, ms`, 'Ordinary', 'Writable'],
  Object.keys(ordinary).map((name) => [name, ordinary[name], writable[name] ?? '']),
);
