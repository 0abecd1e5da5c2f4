import { Runtime, type Sandbox } from 'hermitsh';
import { figure, median, medianMs, printTable, timeOnce } from './support/timing.ts';

const FILES = 10_000;
const FRESH_SANDBOXES = 9;

const files = Object.fromEntries(
  Array.from({ length: FILES }, (_, index): [string, string] => [`/app/${index % 100}/${index}`, 'x'.repeat(1000)]),
);

async function timeFork(sandbox: Sandbox): Promise<number> {
  let fork: Sandbox | undefined;
  const milliseconds = await timeOnce(async (): Promise<void> => {
    fork = await sandbox.fork();
  });
  await fork?.dispose();
  return milliseconds;
}

async function measure(workers: boolean): Promise<Record<string, number>> {
  await using runtime = new Runtime({ workers });
  const first: number[] = [];
  for (let count = 0; count < FRESH_SANDBOXES; count++) {
    await using fresh = await runtime.create({ files });
    first.push(await timeFork(fresh));
  }
  const sandbox = await runtime.create({ files, commands: { nothing: (): number => 0 } });
  const later: number[] = [];
  for (let count = 0; count < 200; count++) {
    await sandbox.fs.writeFile(`/app/0/${count * 100}`, 'changed');
    later.push(await timeFork(sandbox));
  }
  const snapshot = await sandbox.snapshot();
  return {
    'The first fork in the runtime': first[0],
    'The first fork of a sandbox': median(first),
    'A fork after a write': median(later),
    'snapshot()': await medianMs(() => sandbox.snapshot()),
    'Creating from that snapshot': await medianMs(async () => (await runtime.create({ snapshot })).dispose()),
    'exec of a function in commands': await medianMs(() => sandbox.exec('nothing')),
  };
}

const [inWorker, inline] = [await measure(true), await measure(false)];
printTable(
  [`Milliseconds, with ${FILES} files of 1 kB`, 'Workers', 'No workers'],
  Object.keys(inWorker).map((name: string): string[] => [name, figure(inWorker[name]), figure(inline[name])]),
);
