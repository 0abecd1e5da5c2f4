import { type ByteString, fromByteString } from '../base/bytes.ts';
import { ENOSPC } from '../base/errno.ts';
import { limitMessage, runtimeLimitMessage } from '../base/errors.ts';
import type { OpenFile } from './files/open-file.ts';
import type { Kernel } from './kernel.ts';
import { writeOnce } from './process/file-use.ts';
import type { Process } from './process/process.ts';

/** What the runtime tells the user on a process's standard error, where an errno cannot say enough. */

const STDERR = 2;

/** A notice that matters only if the process fails. It keeps the file, since many programs close it before they exit. */
export interface PendingNotice {
  readonly file: OpenFile;
  readonly line: ByteString;
}

/** The host's own agent has no standard error, whatever its descriptors are. */
const stderrOf = (process: Process): OpenFile | undefined =>
  process.job ? process.descriptors.get(STDERR) : undefined;

/** Writes a line, unless that was the process's last notice or there is no room for it. */
export function notify(process: Process, line: ByteString, file = stderrOf(process)): void {
  if (!file?.writable || line === process.lastNotice) return;
  process.lastNotice = line;
  const { sleeping } = process;
  writeOnce(process, file, fromByteString(`${line}\n`), 0, line.length + 1);
  // Job control may have told it to wait.
  if (process.sleeping && !sleeping) process.wake();
}

function reached(
  { memory, limits }: Kernel,
  limit: 'memoryBytes' | 'fsBytes' | 'files',
  byRuntime: boolean,
): ByteString {
  const runtimeLimit = byRuntime && memory.share?.allowance.spec.limit;
  return `hermitsh: ${runtimeLimit ? runtimeLimitMessage(runtimeLimit) : limitMessage(limit, limits[limit])}`;
}

const memoryLine = (kernel: Kernel): ByteString => reached(kernel, 'memoryBytes', kernel.memory.sharedIsTighter);

/** For the result of a call that the memory account has refused. */
export function noteNoMemory<Result>(process: Process, result: Result): Result {
  notify(process, memoryLine(process.kernel));
  return result;
}

/** Programs such as `sort` ask for much and make do with less, so a heap that cannot grow is noted only if they fail. */
export function noteFullHeap(process: Process): void {
  const file = process.pendingNotice ? undefined : stderrOf(process);
  if (file) process.pendingNotice = { file: file.retain(), line: memoryLine(process.kernel) };
}

export function endNotices(process: Process, failed: boolean): void {
  const pending = process.pendingNotice;
  process.pendingNotice = undefined;
  if (pending && failed) notify(process, pending.line, pending.file);
  pending?.file.release();
}

/** For the result of a call that adds to the files. */
export function noteNoSpace<Result>(process: Process, result: Result, addsName: boolean): Result {
  // A host's full disk is no limit of ours.
  if (result !== ENOSPC || process.mounts?.channel.hostIsFull) return result;
  const { kernel, volume } = process;
  const limit = addsName && !volume.hasRoomFor(1, 0) ? 'files' : 'fsBytes';
  const inForce = limit === 'files' ? volume.limits.files : volume.limits.bytes;
  notify(process, reached(kernel, limit, inForce < kernel.limits[limit]));
  return result;
}
