import { createInterface } from 'node:readline';
import { inspect } from 'node:util';
import { exposeModules } from '../loader/entry.ts';
import { EVAL } from './native.ts';

const UNFINISHED = /unexpected end of|unexpected token in expression: ''/;

function syntaxErrorIn(source: string): Error | undefined {
  try {
    native.runScript(source, 'REPL', EVAL.async | EVAL.compileOnly);
    return undefined;
  } catch (error) {
    return error as Error;
  }
}

function isUnfinished(source: string): boolean {
  const error = syntaxErrorIn(source);
  const unclosed = source.split(/[([{]/).length > source.split(/[)\]}]/).length;
  return error !== undefined && (unclosed || UNFINISHED.test(error.message));
}

async function evaluate(source: string): Promise<string> {
  const isObject = source.trim().startsWith('{') && !syntaxErrorIn(`(${source})`);
  try {
    const { value } = await native.runScript(isObject ? `(${source})` : source, 'REPL', EVAL.async);
    Object.assign(globalThis, { _: value });
    return inspect(value, { colors: process.stdout.isTTY });
  } catch (error) {
    return `Uncaught ${error instanceof Error ? error : inspect(error)}`;
  }
}

export async function startRepl(): Promise<void> {
  exposeModules('<repl>');
  process.on('uncaughtException', (error: Error): void => console.log(`Uncaught ${error}`));
  console.log(`QuickJS ${native.version} with hermitsh's modules. Type .exit to leave.`);
  const lines = createInterface({ input: process.stdin, output: process.stdout });
  let source = '';
  lines.prompt();
  for await (const line of lines) {
    if (line.trim() === '.exit') break;
    source += `${line}\n`;
    if (!isUnfinished(source)) {
      if (source.trim()) console.log(await evaluate(source));
      source = '';
    }
    lines.setPrompt(source ? '... ' : '> ');
    lines.prompt();
  }
  process.exit();
}
