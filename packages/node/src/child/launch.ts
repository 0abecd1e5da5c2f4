// Starting a program: what `spawn` and `spawnSync` share.

import { join } from 'node:path';
import { callError, Errno, invalidType, nodeError, unsupported } from '../core/errors.ts';
import { O_CLOEXEC, O_NONBLOCK, utf8 } from '../core/io.ts';
import { DEFAULT_ACTION, SIGNALS, signalName } from '../core/signals.ts';
import { toPath } from '../fs/arguments.ts';

const { sys } = native;

const F_SETFL = 4;
const F_DUPFD_CLOEXEC = 1030;
const O_RDWR = 2;
const AF_UNIX = 1;
const SOCK_STREAM = 1;
const DEFAULT_PATH = '/usr/local/bin:/usr/bin:/bin';

export interface Command {
  readonly file: string;
  readonly args: string[];
  readonly options: Loose;
  readonly stdio: Loose[];
}

export interface Launched {
  readonly pid?: number;
  readonly error?: Error;
  /** Our end of each of the child's descriptors that is a pipe. They do not block. */
  readonly ends: (number | undefined)[];
}

export function toCommand(file: string, list?: Loose, given?: Loose): Command {
  if (typeof file !== 'string' || file === '') throw invalidType('file', 'a non-empty string', file);
  const words: string[] = Array.isArray(list) ? list.map(String) : [];
  const options = (Array.isArray(list) || list == null ? given : list) ?? {};
  if ([file, ...words].some((word: string): boolean => word.includes('\0'))) {
    throw nodeError(
      'ERR_INVALID_ARG_VALUE',
      'A command and its arguments must be strings without null bytes',
      TypeError,
    );
  }
  const kinds = Array.isArray(options.stdio) ? options.stdio : Array(3).fill(options.stdio);
  const stdio = Array.from(
    { length: Math.max(3, kinds.length) },
    (_: unknown, fd: number): unknown => kinds[fd] ?? (fd < 3 ? 'pipe' : 'ignore'),
  );
  if (!options.shell) return { file, args: [options.argv0 ?? file, ...words], options, stdio };
  const shell = typeof options.shell === 'string' ? options.shell : '/bin/sh';
  return { file: shell, args: [shell, '-c', [file, ...words].join(' ')], options, stdio };
}

export function statusOf(word: number): [code: number | null, signal: string | null] {
  return word & 0x7f ? [null, signalName(word & 0x7f)] : [(word >> 8) & 0xff, null];
}

/** Our end and then the child's. Beyond the standard three, data flows both ways. */
function connection(fd: number): number[] {
  const ends = new Int32Array(2);
  const result = fd < 3 ? sys.pipe2(ends, O_CLOEXEC) : sys.socketpair(AF_UNIX, SOCK_STREAM | O_CLOEXEC, 0, ends);
  if (result < 0) throw callError(result, 'spawn');
  if (fd === 0) ends.reverse();
  sys.fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return [...ends];
}

/** A C array of strings, with the bytes that it points to, which must stay alive. */
function stringArray(strings: readonly string[]): Uint32Array {
  const bytes = strings.map((text: string): Uint8Array => utf8(`${text}\0`));
  return Object.assign(Uint32Array.from([...bytes.map((each: Uint8Array): number => sys.address(each)), 0]), { bytes });
}

/** Runs in the child. Returns only with an errno. */
function become({ file, args, options, stdio }: Command, sources: number[]): number {
  const env: Record<string, unknown> = {};
  for (const name in options.env ?? process.env) env[name] = (options.env ?? process.env)[name];
  if (stdio.includes('ipc')) env.NODE_CHANNEL_FD = stdio.indexOf('ipc');
  const variables = stringArray(
    Object.keys(env).flatMap((name: string): string[] => (env[name] === undefined ? [] : [`${name}=${env[name]}`])),
  );

  const aside = sources.map((source: number): number => sys.fcntl(source, F_DUPFD_CLOEXEC, sources.length));
  let result = Math.min(0, ...aside.map((source: number, fd: number): number => sys.dup2(source, fd)));
  sys.onsignal(SIGNALS.SIGPIPE, DEFAULT_ACTION);
  if (options.detached) sys.setsid();
  if (options.cwd) result ||= sys.chdir(toPath(options.cwd));
  if (result < 0) return result;

  let denied = false;
  const paths = file.includes('/')
    ? [file]
    : `${env.PATH ?? DEFAULT_PATH}`.split(':').map((folder: string): string => join(folder, file));
  for (const path of paths) {
    result = sys.execve(path, stringArray(args), variables);
    if (result === Errno.ENOEXEC)
      result = sys.execve('/bin/sh', stringArray(['/bin/sh', path, ...args.slice(1)]), variables);
    denied ||= result === Errno.EACCES;
    if (result !== Errno.ENOENT && result !== Errno.ENOTDIR && result !== Errno.EACCES) return result;
  }
  return denied ? Errno.EACCES : result;
}

/** Gives the child's id once it runs the program, or a negated errno. */
function forkAndExec(command: Command, sources: number[]): number {
  const report = new Int32Array(2);
  const opened = sys.pipe2(report, O_CLOEXEC);
  if (opened < 0) return opened;
  const errno = new Int32Array(1);
  const pid = sys.fork();
  if (pid === 0) {
    try {
      const out = sys.fcntl(report[1], F_DUPFD_CLOEXEC, sources.length);
      sys.write(out, Int32Array.of(become(command, sources)), errno.byteLength);
    } finally {
      sys.quit(127);
    }
  }
  sys.close(report[1]);
  if (pid > 0 && sys.read(report[0], errno, errno.byteLength) > 0) sys.waitpid(pid, null, 0);
  sys.close(report[0]);
  return errno[0] || pid;
}

export function launch(command: Command, syscall: string): Launched {
  const { file, args, options, stdio } = command;
  if (options.serialization === 'advanced') throw unsupported("child_process's advanced serialization");
  if ((options.uid ?? sys.getuid()) !== sys.getuid() || (options.gid ?? sys.getgid()) !== sys.getgid())
    throw unsupported('Starting a child as another user');
  if (options.cwd) toPath(options.cwd, 'options.cwd');
  const ends: (number | undefined)[] = [];
  const temporary: number[] = [];
  try {
    const sources = stdio.map((kind: Loose, fd: number): number => {
      if (kind === 'inherit') return fd;
      if (typeof (kind.fd ?? kind.descriptor ?? kind) === 'number') return kind.fd ?? kind.descriptor ?? kind;
      if (!['pipe', 'overlapped', 'ipc', 'ignore'].includes(kind))
        throw invalidType('stdio', 'a known kind or an open stream', kind);
      const [ours, theirs] =
        kind === 'ignore' ? [undefined, sys.open('/dev/null', O_RDWR | O_CLOEXEC, 0)] : connection(fd);
      ends[fd] = ours;
      temporary.push(theirs);
      return theirs;
    });
    const pid = forkAndExec(command, sources);
    if (pid > 0) return { pid, ends };
    const error = new Error(`${syscall} ${file} ${callError(pid, '').code}`);
    return {
      ends,
      error: Object.assign(error, callError(pid, `${syscall} ${file}`), { path: file, spawnargs: args.slice(1) }),
    };
  } finally {
    for (const fd of temporary) sys.close(fd);
  }
}
