import { readFile, writeFile } from 'node:fs/promises';
import { prepareProgram } from 'hermitsh';
import { parseOptions, UsageError } from './usage.ts';

const USAGE = 'Usage: hermitsh prepare INPUT.wasm OUTPUT.wasm';

function fail(error: Error): never {
  throw new UsageError(error.message, 1);
}

export default async function prepare(args: string[]): Promise<number> {
  const { values, operands } = parseOptions(args, { help: { type: 'boolean' } });
  if (values.help) {
    console.log(`${USAGE}\n\nReadies a WASI preview 1 command for the option programs, so that it starts at once.`);
    return 0;
  }
  if (operands.length !== 2) throw new UsageError(`prepare takes two files\n${USAGE}`);
  const [input, output] = operands;
  await readFile(input)
    .then(prepareProgram)
    .then((prepared) => writeFile(output, prepared))
    .catch(fail);
  return 0;
}
