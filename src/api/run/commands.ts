import { type ByteString, byteStringToText } from '../../base/bytes.ts';
import type { HostServices } from '../../protocol/slot.ts';
import type { Context } from '../context.ts';
import { type Command, CommandRun } from './command-run.ts';

/** A copy of a command's file can outlive it, in a snapshot. */
const missing: Command = () => {
  throw new Error('this sandbox has no such command');
};

/** Runs a sandbox's `commands` when its slot says so. */
export function commandService(
  context: Context,
  commands: ReadonlyMap<ByteString, Command>,
): HostServices['tellCommand'] {
  const runs = new Map<number, CommandRun>();
  return async (pid, event) => {
    if (event.kind === 'started') {
      const run = new CommandRun(context, pid, event, () => runs.delete(pid));
      runs.set(pid, run);
      return run.react(() => run.start(byteStringToText(event.name), commands.get(event.name) ?? missing));
    }
    const run = runs.get(pid);
    if (event.kind === 'results') return run?.react(() => run.settle(event.results)) ?? [];
    run?.killed(event.signal);
    return [];
  };
}
