import type { ChildProcess } from '../child/child-process.ts';
import { toCommand } from '../child/launch.ts';
import { DEFAULT_MAX_BUFFER, execFileSync, execSync, spawnSync } from '../child/sync.ts';
import { nodeError } from '../core/errors.ts';
import { defineLazy } from '../core/lazy.ts';
import { toPath } from '../fs/arguments.ts';

const childClass = (): typeof ChildProcess => require('../child/child-process.ts').ChildProcess;

function spawn(file: string, args?: unknown, options?: object): ChildProcess {
  return new (childClass())(toCommand(file, args, options));
}

/** Each of the arguments, the options and the callback may be left out. */
function sort(rest: Loose[]): [args: string[], options: Loose, callback: Callback | undefined] {
  const options = rest.find(
    (given: unknown): boolean => typeof given === 'object' && given !== null && !Array.isArray(given),
  );
  return [
    rest.find(Array.isArray) ?? [],
    options ?? {},
    rest.find((given: unknown): boolean => typeof given === 'function'),
  ];
}

function execFile(file: string, ...rest: unknown[]): ChildProcess {
  const [args, { encoding = 'utf8', maxBuffer = DEFAULT_MAX_BUFFER, ...options }, callback] = sort(rest);
  const child = spawn(file, args, { ...options, stdio: 'pipe' });
  const cmd = [file, ...args].join(' ');
  const isText = Buffer.isEncoding(encoding);
  let failure: Error | undefined;
  const collected = (['stdout', 'stderr'] as const).map((name: 'stdout' | 'stderr'): Loose[] => {
    const chunks: Loose[] = [];
    let room = maxBuffer;
    if (isText) child[name]?.setEncoding(encoding);
    child[name]?.on('data', (chunk: Buffer | string): void => {
      chunks.push(chunk.length > room ? chunk.slice(0, room) : chunk);
      room -= chunk.length;
      if (room >= 0) return;
      failure ??= nodeError('ERR_CHILD_PROCESS_STDIO_MAXBUFFER', `${name} maxBuffer length exceeded`, RangeError);
      child[name]?.destroy();
      child.kill(options.killSignal);
    });
    return chunks;
  });
  child.on('error', (error: Error): void => {
    failure ??= error;
  });
  return child.on('close', (code: number | null, signal: string | null): void => {
    const [stdout, stderr] = collected.map((chunks: Loose[]): unknown =>
      isText ? chunks.join('') : Buffer.concat(chunks),
    );
    if (code !== 0)
      failure ??= Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), { code, killed: child.killed, signal });
    callback?.(failure ? Object.assign(failure, { cmd }) : null, stdout, stderr);
  });
}

function exec(script: string, ...rest: unknown[]): ChildProcess {
  const [, options, callback] = sort(rest);
  return execFile(script, { ...options, shell: options.shell || true }, callback);
}

function fork(path: string | URL, ...rest: unknown[]): ChildProcess {
  const [args, options] = sort(rest);
  const kind = options.stdio ?? (options.silent ? 'pipe' : 'inherit');
  const inherited = process.execArgv.some((word: string): boolean => /^(-e|-pe?|--eval|--print)/.test(word))
    ? []
    : process.execArgv;
  const words = [...(options.execArgv ?? inherited), toPath(path, 'modulePath'), ...args];
  return spawn(options.execPath ?? process.execPath, words, {
    ...options,
    shell: false,
    stdio: Array.isArray(kind) ? kind : [kind, kind, kind, 'ipc'],
  });
}

for (const start of [exec, execFile]) {
  const promised = (command: string, ...args: unknown[]): Promise<object> => {
    const { promise, resolve, reject } = (Promise as Loose).withResolvers();
    const settle = (error: Error | null, stdout: unknown, stderr: unknown): unknown =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr });
    return Object.assign(promise, { child: start(command, ...args, settle) });
  };
  Object.defineProperty(start, Symbol.for('nodejs.util.promisify.custom'), { value: promised });
}

const exported = { spawn, exec, execFile, fork, spawnSync, execSync, execFileSync };
defineLazy(exported, 'ChildProcess', childClass);

export default exported;
