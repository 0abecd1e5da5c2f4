/** Times `grep -r` over a folder of this machine, mounted by us and by just-bash. */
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
