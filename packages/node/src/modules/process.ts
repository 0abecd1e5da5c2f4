import EventEmitter from 'node:events';
import { callError, check, invalidType } from '../core/errors.ts';
import { pathFrom, writeAll } from '../core/io.ts';
import { defineLazy } from '../core/lazy.ts';
import { nextTick } from '../core/tasks.ts';
import { now, readClock, startedAt } from '../core/timers.ts';

const { sys } = native;

/** The release whose behaviour is followed, for packages that check. */
const NODE_VERSION = '20.19.0';
const CLOCK_PROCESS_CPUTIME = 2;

const signals = (): typeof import('../core/signals.ts') => require('../core/signals.ts');
const stdio = (): typeof import('../core/stdio.ts') => require('../core/stdio.ts');

function readEnvironment(): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const entry of native.environ) {
    const at = entry.indexOf('=');
    if (at > 0) variables[entry.slice(0, at)] = entry.slice(at + 1);
  }
  const changed = (name: string, done: boolean): boolean => {
    if (name === 'TZ') native.setZone(variables.TZ);
    return done;
  };
  return new Proxy<typeof variables>(variables, {
    set: (_: object, name: string, value: unknown): boolean => changed(name, Reflect.set(variables, name, `${value}`)),
    deleteProperty: (_: object, name: string): boolean => changed(name, delete variables[name]),
  });
}

function hrtime([sinceSeconds, sinceNanoseconds]: number[] = [0, 0]): number[] {
  const [seconds, nanoseconds] = readClock();
  const borrow = nanoseconds < sinceNanoseconds ? 1 : 0;
  return [seconds - sinceSeconds - borrow, nanoseconds - sinceNanoseconds + borrow * 1e9];
}

hrtime.bigint = (): bigint => {
  const [seconds, nanoseconds] = readClock();
  return BigInt(seconds) * 1_000_000_000n + BigInt(nanoseconds);
};

function memoryUsage(): NodeJS.MemoryUsage {
  const size = native.heapSize();
  return { rss: size, heapTotal: size, heapUsed: size, external: 0, arrayBuffers: 0 };
}

memoryUsage.rss = native.heapSize;

function emitWarning(warning: string | Error, options?: Loose, code?: unknown): void {
  const details =
    typeof options === 'object' ? options : { type: typeof options === 'string' ? options : undefined, code };
  const error: Loose =
    typeof warning === 'string' ? Object.assign(new Error(warning), { name: details.type ?? 'Warning' }) : warning;
  if (typeof details.code === 'string') error.code = details.code;
  if (error.name === 'DeprecationWarning' && process.noDeprecation) return;
  nextTick((): void => {
    const label = error.code ? `[${error.code}] ` : '';
    if (process.env.NODE_NO_WARNINGS !== '1' && !process.noProcessWarnings)
      writeAll(2, `(node:${process.pid}) ${label}${error}\n`);
    process.emit('warning', error);
  });
}

class Process extends EventEmitter {}

const process: Loose = Object.assign(new Process(), {
  [Symbol.toStringTag]: 'process',
  title: 'node',
  version: `v${NODE_VERSION}`,
  versions: { node: NODE_VERSION, quickjs: native.version },
  release: { name: 'node' },
  platform: 'linux',
  arch: 'wasm32',
  features: { require_module: true },
  config: { variables: {} },
  allowedNodeEnvironmentFlags: new Set(),
  env: readEnvironment(),
  argv0: native.argv[0],
  execPath: '/usr/bin/node',
  execArgv: [],
  pid: sys.getpid(),
  ppid: sys.getppid(),
  exitCode: undefined,
  getuid: sys.getuid,
  geteuid: sys.getuid,
  getgid: sys.getgid,
  getegid: sys.getgid,
  getgroups: (): number[] => [sys.getgid()],
  nextTick,
  hrtime,
  memoryUsage,
  emitWarning,
  uptime: (): number => (now() - startedAt) / 1e3,
  cwd: (): string => pathFrom((buffer: Uint8Array): number => sys.cwd(buffer, buffer.length), 'uv_cwd'),
  getBuiltinModule: (name: string): unknown =>
    require('../core/builtins.ts').isBuiltin(name) ? native.require(`node:${name.replace(/^node:/, '')}`) : undefined,
  abort: (): void => process.kill(process.pid, 'SIGABRT'),
  reallyExit: sys.quit,

  chdir(path: string): void {
    if (typeof path !== 'string') throw invalidType('directory', 'of type string', path);
    const result = sys.chdir(path);
    if (result < 0) check(result, 'chdir', process.cwd(), path);
  },

  umask(mask?: number | string): number {
    const old = sys.umask(0);
    sys.umask(typeof mask === 'string' ? Number.parseInt(mask, 8) : (mask ?? old));
    return old;
  },

  cpuUsage(since?: NodeJS.CpuUsage): NodeJS.CpuUsage {
    const [seconds, nanoseconds] = readClock(CLOCK_PROCESS_CPUTIME);
    return { user: Math.round(seconds * 1e6 + nanoseconds / 1e3) - (since?.user ?? 0), system: 0 };
  },

  kill(pid: number, signal: string | number = 'SIGTERM'): true {
    if (!Number.isInteger(Number(pid ?? Number.NaN))) throw invalidType('pid', 'of type number', pid);
    const result = sys.kill(Number(pid), signals().signalNumber(signal));
    if (result < 0) throw callError(result, 'kill');
    return true;
  },

  exit(code?: number | string): void {
    if (code !== undefined) process.exitCode = code;
    if (!process._exiting) {
      process._exiting = true;
      process.emit('exit', Number(process.exitCode ?? 0));
    }
    process.reallyExit(Number(process.exitCode ?? 0));
  },
});

defineLazy(process, 'stdin', (): object => stdio().openInput());
defineLazy(process, 'stdout', (): object => stdio().openOutput(1));
defineLazy(process, 'stderr', (): object => stdio().openOutput(2));

const caught = new Map<string, () => void>();
process.on('newListener', (name: unknown): void => {
  if (typeof name !== 'string' || !name.startsWith('SIG') || caught.has(name) || !signals().SIGNALS[name]) return;
  caught.set(
    name,
    signals().onSignal(name, (): void => process.emit(name, name, signals().SIGNALS[name])),
  );
});
process.on('removeListener', (name: string): void => {
  if (process.listenerCount(name) > 0) return;
  caught.get(name)?.();
  caught.delete(name);
});

export default process;
