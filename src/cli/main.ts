#!/usr/bin/env node
import { SandboxError } from 'hermitsh';
import { runCommandLine } from './run.ts';
import { exitCodeFor, type Subcommand, UsageError } from './usage.ts';

/** Loaded only when named. To run a script file that has one of these names, write ./NAME. */
const SUBCOMMANDS = new Map<string, () => Promise<Subcommand>>([
  ['serve', async () => (await import('./serve.ts')).default],
  ['mcp', async () => (await import('./mcp/main.ts')).default],
  ['diff', async () => (await import('./review.ts')).diff],
  ['apply', async () => (await import('./review.ts')).apply],
  ['prepare', async () => (await import('./prepare.ts')).default],
]);

async function main(args: string[]): Promise<number> {
  try {
    const subcommand = await SUBCOMMANDS.get(args[0])?.();
    return await (subcommand ? subcommand(args.slice(1)) : runCommandLine(args));
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof SandboxError)) throw error;
    console.error(
      `hermitsh: ${error instanceof SandboxError && error.result ? error.message.split('\n\n')[0] : error.message}`,
    );
    return exitCodeFor(error);
  }
}

process.exitCode = await main(process.argv.slice(2));
