import './stack.ts';
import './globals.ts';
import { runCommandLine } from './command-line.ts';
import { exitIfIdle, runLoop } from './loop.ts';
import { runTask } from './tasks.ts';

const SIGPIPE = 13;
const IGNORE = -2;

native.sys.onsignal(SIGPIPE, IGNORE);

const modules = (): typeof import('../loader/modules.ts') => require('../loader/modules.ts');
native.onResolve = (specifier: string, parent: string): string =>
  modules().resolveImport(specifier, parent.replace(/^eval at /, ''));
native.onLoad = (url: string): string => modules().sourceOf(url);
native.onMeta = (meta: object, url: string): void => modules().fillMeta(meta, url);

runTask((): void => {
  const [path, ...args] = native.argv;
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (process.env.NODE_CHANNEL_FD) require('../child/channel.ts').connectToParent();
  if (name === 'npm' || name === 'npx')
    require('../npm/main.ts').main(name === 'npx' ? ['exec', ...args] : args, name === 'npx');
  else runCommandLine(args);
});
runLoop();
runTask((): never => process.exit(process.exitCode ?? exitIfIdle.status));
