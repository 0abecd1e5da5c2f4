import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, posix } from 'node:path';
import { Sandbox } from 'hermitsh';
import { interact } from './interactive.ts';
import { runPiped } from './piped.ts';
import { SANDBOX_FLAGS, sandboxOptionsFrom } from './sandbox-flags.ts';
import { HELP, parseOptions, parseTime, UsageError } from './usage.ts';

const FLAGS = {
  ...SANDBOX_FLAGS,
  command: { type: 'string', short: 'c' },
  timeout: { type: 'string' },
  publish: { type: 'string', multiple: true },
  json: { type: 'boolean' },
  version: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
} as const;

/** A script keeps its path, and so its $0, wherever the sandbox's user can read that. */
async function readScript(file: string): Promise<{ path: string; bytes: Uint8Array }> {
  const bytes = await readFile(file).catch(({ code }: NodeJS.ErrnoException) => {
    const reason =
      code === 'ENOENT'
        ? 'No such file or directory'
        : code === 'EISDIR'
          ? 'Is a directory'
          : `cannot be read (${code})`;
    throw new UsageError(`${file}: ${reason}`, code === 'ENOENT' ? 127 : 126);
  });
  const unreachable = file.includes('\\') || /^(\.\.|\/(root|dev|proc))\//.test(posix.normalize(file));
  return { path: unreachable ? `/tmp/${basename(file)}` : file, bytes };
}

export async function runCommandLine(args: string[]): Promise<number> {
  const { values, operands } = parseOptions(args, FLAGS);
  if (values.help || values.version) {
    process.stdout.write(
      values.help ? HELP : `hermitsh ${createRequire(import.meta.url)('hermitsh/package.json').version}\n`,
    );
    return 0;
  }
  const timeoutMs = values.timeout === undefined ? undefined : parseTime(values.timeout);
  const script = values.command === undefined && operands.length > 0 ? await readScript(operands[0]) : undefined;
  const files = script && { [script.path]: script.bytes };
  await using sandbox = await Sandbox.create({ ...(await sandboxOptionsFrom(values)), files });
  if (values.publish) await (await import('./publish.ts')).publish(sandbox, values.publish);

  const bashArgs = script
    ? ['--', script.path, ...operands.slice(1)]
    : values.command === undefined
      ? []
      : ['-c', '--', values.command, ...operands];
  if (bashArgs.length === 0 && process.stdin.isTTY && !values.json) return await interact(sandbox, timeoutMs);
  return await runPiped(sandbox, bashArgs, { timeoutMs, json: values.json ?? false });
}
