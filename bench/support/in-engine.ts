/** What bench/engines.ts runs inside a browser or workerd. */
import { type ProgramPackage, Runtime, type Sandbox } from 'hermitsh';
import { medianMs } from './timing.ts';
import { logs } from './workloads.ts';

declare const edgePrograms: Record<string, ProgramPackage> | undefined;

const runtime = new Runtime();
const create = (): Promise<Sandbox> =>
  runtime.create({ files: logs, programs: typeof edgePrograms === 'undefined' ? {} : edgePrograms });

/** These engines' clocks are coarse, so short calls are timed in batches. */
async function batchedMs(run: () => Promise<unknown>): Promise<number> {
  const batch = Math.ceil(10 / Math.max(0.1, await medianMs(run, 100)));
  const runBatch = async (): Promise<void> => {
    for (let done = 0; done < batch; done++) await run();
  };
  return (await medianMs(runBatch)) / batch;
}

export async function exec(script: string): Promise<[milliseconds: number, stdout: string]> {
  await using sandbox = await create();
  return [await batchedMs(() => sandbox.exec(script)), (await sandbox.exec(script)).stdout];
}

export async function interfaces(): Promise<Record<string, number>> {
  await using sandbox = await create();
  const session = await sandbox.session('s');
  return {
    '`create`': await batchedMs(async () => (await runtime.create()).dispose()),
    '`spawn`': await batchedMs(async () => (await sandbox.spawn('true')).wait()),
    "a session's `echo`": await batchedMs(() => session.exec('echo hi')),
    '`fs.readFile`': await batchedMs(() => sandbox.fs.readFile('small.log')),
    '`snapshot` of 7 MB': await batchedMs(() => sandbox.snapshot()),
  };
}

/** Returns how many were alive at once, and how long it all took. */
export async function manyProcesses(count: number): Promise<[alive: number, milliseconds: number]> {
  await using sandbox = await runtime.create({ limits: { memoryBytes: Infinity, processes: 2 * count } });
  const start = performance.now();
  const { stdout } = await sandbox.exec(
    `for i in {1..${count}}; do sleep 99 & done; sleep 0; set -- /proc/[0-9]*; echo $#; kill $(jobs -p); wait`,
  );
  return [Number(stdout) - 1, performance.now() - start];
}
