import { readAll, readText, terminalModes, writeAll } from './io.ts';

const USAGE = `Usage: node [options] [script.js | -e CODE | -p CODE | -] [arguments]

This is not Node.js. It runs JavaScript in QuickJS, with the commonly used part of Node's modules.

  -e, --eval CODE      run CODE
  -p, --print CODE     run CODE and print its value
  -c, --check          check the script's syntax only
  -r, --require NAME   load a CommonJS module first
  -i, --interactive    start the REPL
  -C, --conditions X   add a condition for package exports
  --import NAME        load an ES module first
  --input-type TYPE    read CODE or standard input as "module" or "commonjs"
  --env-file FILE      add the variables in FILE to the environment
  --test [FILE...]     run test files
  --no-warnings, --no-deprecation, -v, --version, -h, --help
`;

const SHORT: Readonly<Record<string, string>> = {
  '-e': 'eval',
  '-p': 'print',
  '-pe': 'print',
  '-c': 'check',
  '-r': 'require',
  '-i': 'interactive',
  '-C': 'conditions',
  '-v': 'version',
  '-h': 'help',
};
const WITH_VALUE = ['eval', 'print', 'require', 'import', 'conditions', 'input-type', 'env-file'];
const SWITCHES = ['check', 'interactive', 'version', 'help', 'test', 'no-warnings', 'no-deprecation'];
/** These tune V8, or turn on what is always on here. */
const WITHOUT_EFFECT =
  /^(max[-_](old|semi)[-_]space[-_]size|stack-size|enable-source-maps|trace-(warnings|deprecation|uncaught)|disable-warning|experimental-(modules|json-modules|require-module|detect-module|fetch))$/;

type Flags = Partial<Record<string, string[]>>;

const entry = (): typeof import('../loader/entry.ts') => require('../loader/entry.ts');

function finish(fd: number, text: string, status: number): never {
  writeAll(fd, text);
  return process.exit(status);
}

/** Takes the options off the front of `args`. */
function takeFlags(args: string[], flags: Flags): void {
  while (args[0]?.startsWith('-') && args[0] !== '-') {
    const word = args.shift() as string;
    if (word === '--') return;
    const equals = word.indexOf('=');
    const name = SHORT[word] ?? word.slice(2, equals < 0 ? undefined : equals);
    let value: string | undefined = '';
    if (name === 'print' && args[0] === '-e') args.shift();
    if (WITH_VALUE.includes(name)) value = equals < 0 ? args.shift() : word.slice(equals + 1);
    else if (!SWITCHES.includes(name) && !WITHOUT_EFFECT.test(name)) finish(2, `node: bad option: ${word}\n`, 9);
    if (value === undefined) finish(2, `node: ${word} requires an argument\n`, 9);
    flags[name] = [...(flags[name] ?? []), value];
  }
}

function addVariables(file: string): void {
  const { parseEnv }: typeof import('node:util') = require('node:util');
  for (const [name, value] of Object.entries(parseEnv(readText(file)))) process.env[name] ??= value;
}

function runProgram(flags: Flags, args: string[]): void {
  const code = (flags.print ?? flags.eval)?.at(-1);
  const options = { type: flags['input-type']?.at(-1), print: Boolean(flags.print) };
  if (flags.test) require('../testing/files.ts').runTestFiles(args);
  else if (code !== undefined) entry().runSource(code, '[eval]', options);
  else if (args.length > 0 && args[0] !== '-') entry().runFile(args[0], Boolean(flags.check));
  else if (flags.interactive || (args.length === 0 && terminalModes(0))) require('./repl.ts').startRepl();
  else entry().runSource(native.decodeUtf8(readAll(0)), '[stdin]', { ...options, check: Boolean(flags.check) });
}

export function runCommandLine(words: readonly string[]): void {
  const flags: Flags = {};
  const args = [...words];
  takeFlags(process.env.NODE_OPTIONS?.match(/\S+/g) ?? [], flags);
  takeFlags(args, flags);
  if (flags.version)
    finish(1, `${process.version} (not Node.js: QuickJS ${native.version} with hermitsh's modules)\n`, 0);
  if (flags.help) finish(1, USAGE, 0);
  Object.assign(process, {
    argv: [process.execPath, ...args],
    execArgv: words.slice(0, words.length - args.length),
    noProcessWarnings: Boolean(flags['no-warnings']),
    noDeprecation: Boolean(flags['no-deprecation']),
  });
  flags['env-file']?.forEach(addVariables);
  if (flags.conditions) require('../loader/resolve.ts').conditions.push(...flags.conditions);
  if (flags.require || flags.import)
    entry().preload(flags.require ?? [], flags.import ?? [], (): void => runProgram(flags, args));
  else runProgram(flags, args);
}
