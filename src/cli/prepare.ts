import { readFile, writeFile } from 'node:fs/promises';
import { prepareProgram } from 'hermitsh';
import { subcommand, UsageError } from './usage.ts';

const USAGE = 'Usage: hermitsh prepare INPUT.wasm OUTPUT.wasm';
const HELP = `${USAGE}\n\nReadies a WASI preview 1 command for the option programs, so that it starts at once.\n`;

function fail(error: Error): never {
  throw new UsageError(error.message, 1);
}

async function prepare(_: unknown, operands: string[]): Promise<number> {
  if (operands.length !== 2) throw new UsageError(`prepare takes two files\n${USAGE}`);
  const [input, output] = operands;
  await readFile(input)
    .then(prepareProgram)
    .then((prepared) => writeFile(output, prepared))
    .catch(fail);
  return 0;
}

export default subcommand({ name: 'prepare', help: HELP, flags: {}, takesOperands: true }, prepare);
