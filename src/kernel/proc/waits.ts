import { byteStringToText } from '../../base/bytes.ts';
import type { OpenFile } from '../files/open-file.ts';
import { ConduitEnd, Pipe } from '../files/pipe.ts';
import type { Kernel } from '../kernel.ts';
import type { Process } from '../process/process.ts';
import { describeFile } from './process-folder.ts';

const MAX_LISTED = 30;
const MAX_COMMAND_LENGTH = 80;

const pids = (processes: readonly Process[]): string => processes.map(({ pid }) => pid).join(', ');
const filesOf = ({ descriptors }: Process): OpenFile[] =>
  descriptors.numbers().map((fd) => descriptors.get(fd) as OpenFile);

/** The open files whose change would wake a process. */
export function awaitedFiles(process: Process): OpenFile[] {
  const queues = process.threads.flatMap(({ awaited }) => awaited.queues);
  return [...new Set(filesOf(process))].filter(({ changed }) => changed && queues.includes(changed));
}

function fileWait(process: Process, file: OpenFile): string {
  const name = byteStringToText(describeFile(process, file));
  if (!(file instanceof ConduitEnd)) return name;
  const reads = file.readable && (!file.writable || file.conduit.hasRoom);
  const wait = reads ? 'input from' : 'room in';
  if (!(file.conduit instanceof Pipe)) return `${wait} the host's ${reads ? 'stdin' : 'output'}`;
  const isPartner = (other: OpenFile): boolean =>
    other instanceof ConduitEnd && other.conduit === file.conduit && (reads ? other.writable : other.readable);
  const partners = [...process.kernel.processes.values()].filter((other) => filesOf(other).some(isPartner));
  return `${wait} ${name}${partners.length > 0 ? ` (the other end is open in ${pids(partners)})` : ''}`;
}

function activityOf(process: Process): string {
  if (process.stopped) return 'is stopped';
  if (process.task?.activity) return process.task.activity;
  if (process.isRunning) return 'is running';
  const { call, kernel } = process;
  const { queues, deadline } = process.thread.awaited;
  // `tail -f` polls its output only to hear of a reader that leaves.
  const isReady = (file: OpenFile): boolean => file instanceof ConduitEnd && !file.readable && file.conduit.hasRoom;
  const waits = awaitedFiles(process)
    .filter((file) => !isReady(file))
    .map((file) => fileWait(process, file));
  if (queues.includes(process.childChanged))
    waits.push(`a child to end (${pids([...process.children].filter(({ exited }) => !exited))})`);
  if (queues.includes(kernel.locks.changed)) waits.push('a lock on a file');
  if (call?.futex) waits.push('another thread');
  if (waits.length === 0 && call?.opening)
    waits.push(`a ${call.opening.readable ? 'writer' : 'reader'} to open a FIFO`);
  if (waits.length === 0 && queues.length > 0)
    waits.push(process.job?.scripts && process.job.leader === process ? "the session's next command" : 'the host');
  if (deadline !== undefined) waits.push(`a timer (${((deadline - kernel.lastSeenTime) / 1000).toFixed(1)} s more)`);
  return `waits for ${waits.join(' or ') || 'a signal'}`;
}

/** A line for each process, with what it waits for. */
export function describeWaits({ processes }: Kernel): string {
  const alive = [...processes.values()].filter(({ exited }) => !exited);
  const lines = alive.slice(0, MAX_LISTED).map((process) => {
    const start = process.argv.map((word) => word.slice(0, 2 * MAX_COMMAND_LENGTH)).slice(0, MAX_COMMAND_LENGTH);
    const command = byteStringToText(start.join(' ')).replace(/[\s\p{Cc}]+/gu, ' ');
    const shown = command.length > MAX_COMMAND_LENGTH ? `${command.slice(0, MAX_COMMAND_LENGTH)}...` : command;
    return `  ${process.pid} \`${shown}\` ${activityOf(process)}`;
  });
  if (alive.length > MAX_LISTED) lines.push(`  and ${alive.length - MAX_LISTED} more`);
  return ['Processes:', ...lines].join('\n');
}
