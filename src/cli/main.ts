#!/usr/bin/env node
import { SandboxError } from 'hermitsh';
import { runCommandLine } from './run.ts';
import { exitCodeFor, type Subcommand, UsageError } from './usage.ts';

/** Loaded only when named. To run a script file that has one of these names, write ./NAME. */
const SUBCOMMANDS = new Map<string, () => Promise<{ default: Subcommand }>>([
  ['serve', () => import('./serve.ts')],
  ['mcp', () => import('./mcp/main.ts')],
  ['prepare', () => import('./prepare.ts')],
]);

async function main(args: string[]): Promise<number> {
  try {
    const subcommand = await SUBCOMMANDS.get(args[0])?.();
    return await (subcommand ? subcommand.default(args.slice(1)) : runCommandLine(args));
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof SandboxError)) throw error;
    console.error(
      `hermitsh: ${error instanceof SandboxError && error.result ? error.message.split('\n\n')[0] : error.message}`,
    );
    return exitCodeFor(error);
  }
}

process.exitCode = await main(process.argv.slice(2));
