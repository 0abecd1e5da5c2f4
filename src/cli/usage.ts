import { type ParseArgsConfig, parseArgs } from 'node:util';
import type { SandboxError } from 'hermitsh';

export const HELP = `Usage: hermitsh [OPTIONS]                             an interactive shell, or the script on standard input
       hermitsh [OPTIONS] -c SCRIPT [NAME [ARGS...]]  as bash -c: NAME is $0
       hermitsh [OPTIONS] FILE [ARGS...]              a script from this machine
       hermitsh serve | mcp [OPTIONS]                 serve over HTTP or MCP; each has its own --help
       hermitsh diff | apply FILE [PATH]              review and apply the changes in a FILE of mcp --state
       hermitsh prepare INPUT.wasm OUTPUT.wasm        ready a plain WASI program ahead of time

Runs GNU bash in a sandbox that sees nothing of this machine.

Options:
  --env NAME[=VALUE]  set a variable; without a value, pass this machine's on
  --mount HOST:GUEST  show a folder of this machine; writes stay in the sandbox unless :rw follows
  --allow-net URL     let programs fetch this URL and those below it; may be repeated
  --allow-private     let a public name in such an http URL lead to a private address
  --publish HOSTPORT:PORT
                      let this machine reach the sandbox's PORT at 127.0.0.1:HOSTPORT; may be repeated
  --timeout TIME      stop after so many milliseconds, or such as 5s or 2m; the status is then 124
  --deterministic     use a virtual clock and seeded randomness, so that every run is the same
  --json              print { stdout, stderr, exitCode } when the script has ended
  --version           print the version
  --help              print this
`;

export class UsageError extends Error {
  constructor(
    message: string,
    readonly exitCode = 2,
  ) {
    super(message);
  }
}

/** As timeout(1) and env(1) report their own failures. */
export function exitCodeFor(error: UsageError | SandboxError): number {
  return error instanceof UsageError ? error.exitCode : error.code === 'TIMEOUT' ? 124 : 125;
}

const MS_PER_UNIT: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

export function parseTime(text: string): number {
  const [, amount, unit = 'ms'] = /^(\d*\.?\d+)(ms|s|m|h)?$/.exec(text) ?? [];
  if (!(Number(amount) > 0)) throw new UsageError(`--timeout needs a time such as 500 or 5s, but got '${text}'`);
  return Number(amount) * MS_PER_UNIT[unit];
}

type Options = NonNullable<ParseArgsConfig['options']>;
export type Values<Known extends Options> = ReturnType<typeof parseArgs<{ options: Known }>>['values'];
export type Subcommand = (args: string[]) => Promise<number>;

/** Options end at the first operand, so that those after it go to the script. */
export function parseOptions<Known extends Options>(
  args: string[],
  options: Known,
): { values: Values<Known>; operands: string[] } {
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const first = tokens.find((token) => token.kind === 'positional')?.index ?? args.length;
  try {
    return { values: parseArgs({ args: args.slice(0, first), options }).values, operands: args.slice(first) };
  } catch (error) {
    throw new UsageError(`${(error as Error).message}\nTry 'hermitsh --help'.`);
  }
}

/** Parses a subcommand's arguments, and answers --help. */
export function subcommand<Known extends Options>(
  { name, help, flags, takesOperands }: { name: string; help: string; flags: Known; takesOperands?: boolean },
  run: (values: Values<Known>, operands: string[]) => Promise<number>,
): Subcommand {
  return async (args) => {
    const { values, operands } = parseOptions<Options>(args, { ...flags, help: { type: 'boolean' } });
    if (values.help) {
      process.stdout.write(help);
      return 0;
    }
    if (operands.length > 0 && !takesOperands)
      throw new UsageError(`${name} takes no operand, but got '${operands[0]}'`);
    return run(values as Values<Known>, operands);
  };
}
