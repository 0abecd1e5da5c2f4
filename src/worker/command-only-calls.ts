import { type ByteString, NO_BYTES } from '../base/bytes.ts';
import { AT_FDCWD, O_RDONLY } from '../base/constants.ts';
import { BLOCKED, EAGAIN, ENOENT, type Errno, isErrno } from '../base/errno.ts';
import { headOf, programNamedBy } from '../fs/image/program-file.ts';
import { REPLACED_FOLDER } from '../fs/image/system-image.ts';
import { existing } from '../fs/locate.ts';
import { locateAt } from '../kernel/calls/paths.ts';
import { HostInput } from '../kernel/files/host-streams.ts';
import type { OpenFile } from '../kernel/files/open-file.ts';
import { PeekedPipe } from '../kernel/files/peeked-pipe.ts';
import { ConduitEnd } from '../kernel/files/pipe.ts';
import { RegularFile } from '../kernel/files/volume-file.ts';
import { launch } from '../kernel/process/launch.ts';
import { forkProcess } from '../kernel/process/lifecycle.ts';
import type { Process } from '../kernel/process/process.ts';
import type { Task } from '../kernel/process/task.ts';
import { COMMAND_PREFIX } from '../protocol/commands.ts';

const STDIN = 0;
const MAX_PEEKED_BYTES = 8 * 1024 * 1024;
/** How long a command waits for the end of an input that it shares, as with the `while read` loop that runs it. */
const PATIENCE_MS = 1000;
const NO_TASK: Task = { run: (fuel) => fuel, dispose: () => {} };

function isShared(process: Process, file: OpenFile): boolean {
  const { parent } = process;
  return parent?.descriptors.numbers().some((fd) => parent.descriptors.get(fd) === file) ?? false;
}

function peekFile(process: Process, file: RegularFile): Uint8Array | Errno {
  const call = process.continuedCall();
  const { offset } = file;
  call.peeked ??= new Uint8Array(Math.min(file.available, MAX_PEEKED_BYTES));
  const read = file.read(process, call.peeked, 0, call.peeked.length);
  file.offset = offset;
  return isErrno(read) ? read : call.peeked.subarray(0, read);
}

/** A writer with more than a pipe holds can finish only if that is taken. The process can still read it afterwards. */
function takeAhead(process: Process, file: PeekedPipe): Uint8Array | Errno {
  while (file.available < MAX_PEEKED_BYTES) {
    const read = file.takeMore(process, process.kernel.memory);
    if (read === EAGAIN) return process.block(file.changed);
    if (read === 0 || isErrno(read)) break;
  }
  return file.peek();
}

function peekPipe(process: Process, file: ConduitEnd): Uint8Array | Errno {
  const { conduit } = file;
  // A session's input is open for as long as its command runs.
  if (conduit.writers === 0 || (conduit instanceof HostInput && process.job?.scripts)) return conduit.peek();
  if (!conduit.hasRoom) {
    const ahead = new PeekedPipe(O_RDONLY, file);
    process.descriptors.put(STDIN, ahead, false);
    return takeAhead(process, ahead);
  }
  const deadline = process.deadlineAfter(isShared(process, file) ? PATIENCE_MS : -1);
  return process.kernel.clock.monotonic() < deadline ? process.block(file.changed, deadline) : conduit.peek();
}

/** The calls that only the functions of `commands` can make. */
export const commandOnlyCalls = {
  /** All of the standard input, which stays there to be read. */
  peekInput(process: Process): Uint8Array | Errno {
    const file = process.descriptors.get(STDIN);
    if (!file?.readable) return NO_BYTES;
    if (file instanceof RegularFile) return peekFile(process, file);
    if (file instanceof PeekedPipe) return takeAhead(process, file);
    return file instanceof ConduitEnd ? peekPipe(process, file) : NO_BYTES;
  },

  /** Starts the program that the command `name` stands in for, as a child, and gives its pid. */
  startReal(process: Process, name: ByteString, args: readonly ByteString[] | undefined): number | Errno {
    const paths = name.startsWith('/')
      ? [name]
      : ['/usr/local/bin', '/usr/bin', '/usr/sbin'].map((at) => `${at}/${name}`);
    for (const file of paths.flatMap((path) => [REPLACED_FOLDER + path, path])) {
      const found = existing(locateAt(process, AT_FDCWD, file, 'always'));
      if (found === BLOCKED) return found;
      if (isErrno(found) || (found.data && programNamedBy(headOf(found.data)) === COMMAND_PREFIX + name)) continue;
      const child = forkProcess(process, { bytes: 0, createTask: () => NO_TASK });
      if (isErrno(child)) return child;
      const { argv, env } = process;
      launch(child, { file, argv: args ? [argv[0], ...args] : argv, env, cwd: '.' }, () => {});
      return child.pid;
    }
    return ENOENT;
  },
};
