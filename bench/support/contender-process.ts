/** A process that holds one contender, so that no other's garbage or compiling falls on it. */
import { contenders, type Shell } from './contenders.ts';
import { type Turn, takeTurn } from './timing.ts';
import { filesFor, type Workload } from './workloads.ts';

/** `open` answers with the workload's output. A turn answers with times, or with null if an output was wrong. */
export type Request = readonly ['open', Workload] | readonly ['turn', Turn, expected: string];

const contender = contenders[process.argv[2] as keyof typeof contenders];
let shell: Shell | undefined;
let script = '';

async function answer(request: Request): Promise<string | number[]> {
  if (request[0] === 'turn')
    return takeTurn(async (): Promise<void> => {
      if ((await shell?.run(script)) !== request[2]) throw new Error('wrong output');
    }, request[1]);
  await shell?.close();
  shell = undefined;
  script = request[1].script;
  shell = await contender(filesFor(request[1]));
  return shell.run(script);
}

process.on('message', async (request: Request) => process.send?.(await answer(request).catch(() => null)));
process.on('disconnect', async (): Promise<void> => {
  await shell?.close();
  process.exit();
});
