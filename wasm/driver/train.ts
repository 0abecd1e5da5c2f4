import { runningGuest } from '../../src/abi/guest.ts';
import { InstancePool } from '../../src/abi/instance-pool.ts';
import { type PortedContext, PortedGuest, PROCESS_BASE_BYTES } from '../../src/abi/ported/guest.ts';
import { portedImports } from '../../src/abi/ported/imports.ts';
import { PortedModule } from '../../src/abi/ported/instance.ts';
import { encodeText, textToByteString } from '../../src/base/bytes.ts';
import { AT_FDCWD, O_CREAT, O_RDONLY, O_WRONLY } from '../../src/base/constants.ts';
import { SystemImage } from '../../src/fs/image/system-image.ts';
import { S_IFREG, timestampAt } from '../../src/fs/inode.ts';
import { Populator } from '../../src/fs/populate.ts';
import { instrument } from '../../src/instrument/instrument.ts';
import { type Calls, calls } from '../../src/kernel/calls/index.ts';
import { Job } from '../../src/kernel/process/job.ts';
import { launch } from '../../src/kernel/process/launch.ts';
import type { Launch } from '../../src/kernel/process/task.ts';
import { scratchKernel } from '../../src/kernel/scratch.ts';
import { RawProfile } from './raw-profile.ts';
import type { Recipe } from './recipe.ts';
import { samples } from './samples.ts';

/** Each command runs on long inputs, and stands for many runs on short ones, where starting up is most of the work. */
const ROUNDS = [
  { records: 1500, weight: 1 },
  { records: 3, weight: 40 },
];
const LIMITS = { memoryBytes: Infinity, fsBytes: Infinity, files: Infinity, processes: 64 };
const ENV = ['PATH=/usr/local/bin:/usr/bin', 'HOME=/home/user', 'USER=user', 'LANG=C.UTF-8'];
const STREAMS = [
  ['/samples/log', O_RDONLY],
  ['/tmp/stdout', O_WRONLY | O_CREAT],
  ['/tmp/stderr', O_WRONLY | O_CREAT],
] as const;

/** Calls after which a process's memory is gone, or is there twice. */
function callsThatCollect(collect: () => void): Calls {
  const collecting =
    <Args extends unknown[], Result>(call: (...args: Args) => Result) =>
    (...args: Args): Result => {
      collect();
      return call(...args);
    };
  return { ...calls, exit: collecting(calls.exit), execve: collecting(calls.execve), fork: collecting(calls.fork) };
}

/** Runs a command in a new deterministic kernel, so that every build gets the same counts. */
function run(argv: readonly string[], image: SystemImage, program: Launch, files: Record<string, string>): void {
  const kernel = scratchKernel(image, { prepare: () => program }, LIMITS);
  const owner = new Populator(kernel.volume, timestampAt(0));
  for (const [name, text] of Object.entries(files))
    owner.put(kernel.volume.root, { path: `samples/${name}`, mode: S_IFREG | 0o644, bytes: encodeText(text) });
  let status: number | undefined;
  const leaderExited = (ended: number): void => {
    status = ended;
  };
  const job = new Job({ leaderExited, outOfFuel: () => {} }, Infinity);
  job.leader = kernel.createProcess(job);
  for (const [path, flags] of STREAMS) calls.openat(job.leader, AT_FDCWD, path, flags, 0o644);
  launch(job.leader, { file: argv[0], argv: argv.map(textToByteString), env: ENV, cwd: '/samples' }, () => {});
  while (kernel.step());
  if (status !== 0) throw new Error(`the training ended with wait status ${status}: ${argv.join(' ')}`);
}

/** The commands that train one executable. A command for none of the recipe's is a mistake, as is an idle executable. */
export function trainingOf({ name, training = [], programs = {} }: Recipe, built: string): (readonly string[])[] {
  const executableOf = ([command]: readonly string[]): string | undefined => programs[`/usr/bin/${command}`];
  const stray = training.find((argv: readonly string[]): boolean => !executableOf(argv));
  if (stray) throw new Error(`the training runs ${stray[0]}, which is not a program of ${name}`);
  const commands = training.filter((argv: readonly string[]): boolean => executableOf(argv) === built);
  if (commands.length === 0) throw new Error(`the training never runs ${built}`);
  return commands;
}

/** The raw profile of `counting`, which is the recipe's executable `built` with a counter at each branch. */
export function train(recipe: Recipe, built: string, counting: Uint8Array): Uint8Array {
  const commands = trainingOf(recipe, built);
  const module = new WebAssembly.Module(instrument(counting, { ported: recipe }));
  const profile = new RawProfile(new WebAssembly.Instance(module, portedImports).exports);
  const paths = Object.keys(recipe.programs ?? {}).filter((path: string): boolean => recipe.programs?.[path] === built);
  const image = new SystemImage({ programs: paths.map((path) => [path, built]), links: [], assets: [] });
  const pool = new InstancePool({ instances: LIMITS.processes, retainedBytes: Infinity }, portedImports);
  const program = new PortedModule(built, module);
  for (const { records, weight } of ROUNDS) {
    const collect = (): void => profile.collect(runningGuest().memory.bytes, weight);
    const context: PortedContext = { pool, tenant: {}, calls: callsThatCollect(collect), repeatable: true };
    const start: Launch = {
      bytes: PROCESS_BASE_BYTES,
      createTask: (process) => new PortedGuest(process, context, program),
    };
    const files = samples(records);
    for (const argv of commands) run(argv, image, start, files);
  }
  return profile.encode();
}
