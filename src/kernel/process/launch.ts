import type { ByteString } from '../../base/bytes.ts';
import { AT_FDCWD } from '../../base/constants.ts';
import { EACCES, ENOENT, ENOEXEC, ENOTDIR, type Errno, REFUSED } from '../../base/errno.ts';
import { exitedStatus } from '../../base/wait-status.ts';
import type { User } from '../../fs/credentials.ts';
import { pathCalls } from '../calls/paths.ts';
import { execute } from './exec.ts';
import { exitProcess } from './lifecycle.ts';
import type { Process } from './process.ts';
import { RoutineTask, retry } from './routines.ts';
import type { Routine } from './task.ts';

export interface Invocation {
  /** Looked up in PATH unless it has a slash. */
  readonly file: ByteString;
  readonly argv: readonly ByteString[];
  readonly env: readonly ByteString[];
  readonly cwd: ByteString;
  /** By default, the sandbox's. */
  readonly user?: User;
}

export interface LaunchFailure {
  readonly step: 'cwd' | 'exec';
  readonly errno: Errno;
}

/** Makes a new process enter its directory and execute a program, as execvp(3) does. `done` hears how that went. */
export function launch(process: Process, invocation: Invocation, done: (failure?: LaunchFailure) => void): void {
  process.task = new RoutineTask(enterAndExecute(process, invocation, done));
  process.wake();
}

function* enterAndExecute(process: Process, invocation: Invocation, done: (failure?: LaunchFailure) => void): Routine {
  const badDirectory = yield* retry(process, () => pathCalls.chdirat(process, AT_FDCWD, invocation.cwd, 0));
  const errno = badDirectory || (yield* searchAndExecute(process, invocation));
  done(errno && errno !== REFUSED ? { step: badDirectory ? 'cwd' : 'exec', errno } : undefined);
  if (errno) exitProcess(process, exitedStatus(errno === ENOENT ? 127 : 126));
}

function* searchAndExecute(process: Process, { file, argv, env }: Invocation): Routine<Errno | 0> {
  const candidates = file.includes('/')
    ? [file]
    : (env.find((variable) => variable.startsWith('PATH='))?.slice('PATH='.length) ?? '/usr/bin')
        .split(':')
        .map((folder) => `${folder || '.'}/${file}`);
  let failure = ENOENT;
  for (const path of candidates) {
    const errno = yield* retry(process, () => execute(process, path, argv, env));
    if (errno === ENOEXEC)
      return yield* retry(process, () => execute(process, '/bin/sh', ['sh', path, ...argv.slice(1)], env));
    if (errno === EACCES) failure = errno;
    else if (errno !== ENOENT && errno !== ENOTDIR) return errno;
  }
  return failure;
}
