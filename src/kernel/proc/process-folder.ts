import type { ByteString } from '../../base/bytes.ts';
import { LAST_SIGNAL, SEEK_CUR } from '../../base/constants.ts';
import { countIn } from '../../base/errno.ts';
import type { Ids } from '../../fs/credentials.ts';
import { BLOCK_BYTES, S_IFSOCK } from '../../fs/inode.ts';
import { pathOf } from '../../fs/locate.ts';
import { EventFile } from '../events/event-file.ts';
import type { OpenFile } from '../files/open-file.ts';
import { INIT_PID } from '../kernel.ts';
import type { Process } from '../process/process.ts';
import { TerminalFile } from '../terminal/terminal-file.ts';
import { changingFolder, folder, link, type Node, text, withMode } from './nodes.ts';

export const MOUNTS = 'hermitsh / tmpfs rw,noatime 0 0\nproc /proc proc rw,noatime 0 0\n';
const STAT_FIELDS = 52;

export const clockTicks = (milliseconds: number): number => Math.floor(milliseconds / 10);
const kibibytes = (bytes: number): string => `${String(Math.ceil(bytes / 1024)).padStart(8)} kB`;
const terminated = (strings: readonly ByteString[]): ByteString => strings.map((string) => `${string}\0`).join('');

function stateOf({ exited, stopped, isRunning }: Process): string {
  return exited ? 'Z (zombie)' : stopped ? 'T (stopped)' : isRunning ? 'R (running)' : 'S (sleeping)';
}

function signalMask(has: (signal: number) => boolean): bigint {
  let mask = 0n;
  for (let signal = LAST_SIGNAL; signal > 0; signal--) mask = (mask << 1n) | BigInt(has(signal));
  return mask;
}

function signalMasks({ signals }: Process): Record<'SigPnd' | 'SigBlk' | 'SigIgn' | 'SigCgt', bigint> {
  return {
    SigPnd: signalMask((signal) => signals.pending.some((info) => info.signal === signal)),
    SigBlk: signalMask((signal) => signals.blocks(signal)),
    SigIgn: signalMask((signal) => signals.action(signal).handler === 1),
    SigCgt: signalMask((signal) => signals.action(signal).handler > 1),
  };
}

/** The fields of proc(5), by their numbers there. The others are zero. */
function statLine(process: Process): ByteString {
  const { terminal } = process.posixSession;
  const masks = Object.values(signalMasks(process));
  const fields: Record<number, unknown> = {
    1: process.pid,
    2: `(${process.name})`,
    3: stateOf(process)[0],
    4: process.parent?.pid ?? INIT_PID,
    5: process.pgid,
    6: process.posixSession.id,
    7: terminal?.inode.rdev,
    8: terminal?.foreground ?? -1,
    14: clockTicks(process.cpuMs),
    16: clockTicks(process.childrenCpuMs),
    18: 20 + process.nice,
    19: process.nice,
    20: process.threads.length,
    22: clockTicks(process.startedAt),
    23: process.memoryBytes,
    24: Math.ceil(process.memoryBytes / BLOCK_BYTES),
    ...Object.fromEntries(masks.map((mask, at) => [31 + at, mask & 0x7fffffffn])),
  };
  return `${Array.from({ length: STAT_FIELDS }, (_, at) => fields[at + 1] ?? 0).join(' ')}\n`;
}

function statusText(process: Process): ByteString {
  const { user, group, groups } = process.credentials;
  const listed = ({ real, effective, saved }: Ids): string => [real, effective, saved, effective].join('\t');
  const fields = {
    Name: process.name,
    Umask: process.umask.toString(8).padStart(4, '0'),
    State: stateOf(process),
    Tgid: process.pid,
    Pid: process.pid,
    PPid: process.parent?.pid ?? INIT_PID,
    Uid: listed(user),
    Gid: listed(group),
    Groups: `${groups.join(' ')} `,
    VmSize: kibibytes(process.memoryBytes),
    VmRSS: kibibytes(process.memoryBytes),
    Threads: process.threads.length,
    ...Object.fromEntries(
      Object.entries(signalMasks(process)).map(([name, mask]) => [name, mask.toString(16).padStart(16, '0')]),
    ),
  };
  return Object.entries(fields)
    .map(([name, value]) => `${name}:\t${value}\n`)
    .join('');
}

export function describeFile(process: Process, file: OpenFile): ByteString {
  const { volume } = process;
  const { inode, openedAs } = file;
  if (file instanceof TerminalFile) return `/dev/pts/${file.terminal.number}`;
  if (file instanceof EventFile) return `anon_inode:${file.label}`;
  if (inode.isDirectory) return pathOf(volume, inode) ?? `/${inode.name} (deleted)`;
  if (inode === process.kernel.image.nullDevice) return '/dev/null';
  if (!openedAs || (inode.virtual && !inode.data))
    return `${inode.type === S_IFSOCK ? 'socket' : 'pipe'}:[${inode.ino}]`;
  const directory = volume.current(openedAs.directory);
  const folderPath = (directory && pathOf(volume, directory)) ?? '';
  return `${folderPath === '/' ? '' : folderPath}/${openedAs.name}${inode.nlink === 0 ? ' (deleted)' : ''}`;
}

function descriptorFolder(process: Process, nodeOf: (file: OpenFile) => Node): Node {
  return changingFolder(
    () => process.descriptors.numbers().map(String),
    (name) => {
      const file = /^(0|[1-9]\d*)$/.test(name) ? process.descriptors.get(Number(name)) : undefined;
      return file && nodeOf(file);
    },
  );
}

/** Its permissions say how the file was opened. */
const linkTo = (process: Process, file: OpenFile): Node =>
  withMode(
    (file.readable ? 0o500 : 0) | (file.writable ? 0o300 : 0),
    link(
      () => describeFile(process, file),
      () => file.inode,
    ),
  );

const infoOf = (file: OpenFile): Node =>
  text(() => `pos:\t${countIn(file.seek(0, SEEK_CUR))}\nflags:\t0${file.flags.toString(8)}\n`);

export function processFolder(process: Process): Node {
  const pages = (): number => Math.ceil(process.memoryBytes / BLOCK_BYTES);
  const members = folder({
    cmdline: text(() => terminated(process.argv)),
    comm: text(() => `${process.name}\n`),
    cwd: link(
      () => pathOf(process.volume, process.cwd) ?? '(deleted)',
      () => process.cwd,
    ),
    environ: withMode(
      0o400,
      text(() => terminated(process.env)),
    ),
    exe: link(() => process.executablePath),
    fd: withMode(
      0o500,
      descriptorFolder(process, (file) => linkTo(process, file)),
    ),
    fdinfo: withMode(0o500, descriptorFolder(process, infoOf)),
    mounts: text(() => MOUNTS),
    root: link(() => '/'),
    stat: text(() => statLine(process)),
    statm: text(() => `${pages()} ${pages()} 0 0 0 ${pages()} 0\n`),
    status: text(() => statusText(process)),
  });
  const { user, group } = process.credentials;
  return (...place) => Object.assign(members(...place), { uid: user.effective, gid: group.effective });
}
