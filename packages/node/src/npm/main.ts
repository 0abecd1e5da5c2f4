import { unsupported } from '../core/errors.ts';
import { writeAll } from '../core/io.ts';
import { type Config, isSilent, NPM_VERSION, readConfig } from './config.ts';
import { complain, quiet } from './report.ts';

const USAGE = `This is hermitsh's own npm. It has these commands:

  npm install [SPEC...]    also i and add; with -D, -O, -E, --no-save, --omit=dev or --ignore-scripts
  npm uninstall NAME...    also remove and rm
  npm ci
  npm run [SCRIPT] [-- ARGUMENTS], npm test, npm start
  npm init -y, npm create NAME
  npm exec COMMAND, npx COMMAND
  npm config get NAME, npm prefix, npm root
`;

const install = (config: Config, request: object): Promise<void> => require('./install.ts').install(config, request);
const run = (config: Config, words: string[]): Promise<void> => require('./scripts.ts').run(config, words);

function setting(config: Config, name: string): string | undefined {
  return name === 'registry' ? new (require('./registry.ts').Registry)(config).homeOf('') : config.get(name);
}

/** Gives the exit status, or nothing for success. */
async function perform(config: Config): Promise<unknown> {
  const [command, ...operands] = config.words;
  const is = (names: string): boolean => names.split(' ').includes(command);
  if (config.is('version') && (!command || operands.length === 0)) return writeAll(1, `${NPM_VERSION}\n`);
  if (config.is('help') || is('help')) return writeAll(1, USAGE);
  if (!command) return writeAll(1, USAGE) || 1;
  if (is('install i add')) return install(config, { add: operands });
  if (is('uninstall remove rm un r') && operands.length > 0) return install(config, { remove: operands });
  if (is('ci clean-install')) return install(config, { clean: true });
  if (is('run run-script')) return run(config, operands);
  if (is('test t start stop')) return run(config, [command === 't' ? 'test' : command, ...operands]);
  if (is('exec x')) return require('./exec.ts').exec(config, operands);
  if (is('init create')) return require('./init.ts').init(config, operands);
  if (is('prefix root')) return writeAll(1, `${config.root}${is('root') ? '/node_modules' : ''}\n`);
  if (is('config') && operands[0] === 'get' && operands[1]) return writeAll(1, `${setting(config, operands[1])}\n`);
  throw unsupported(`npm ${config.words.slice(0, is('config') ? 2 : 1).join(' ')}`);
}

export async function main(args: string[], isNpx: boolean): Promise<void> {
  process.argv = [process.execPath, '/usr/bin/npm', ...args];
  try {
    const config = readConfig(args, isNpx);
    Object.assign(quiet, { everything: isSilent(config), progress: config.get('progress') === 'false' });
    process.exit(Number((await perform(config)) ?? 0));
  } catch (error) {
    const { code, message, status, shown }: Loose = error;
    if (!shown) complain('error', code ? `code ${code}\n${message}` : message);
    process.exit(status || 1);
  }
}
