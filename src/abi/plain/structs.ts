import { EINVAL, type Errno, isErrno } from '../../base/errno.ts';
import { S_IFCHR, S_IFDIR, S_IFLNK, S_IFMT, S_IFREG, S_IFSOCK, type Stat, type Timestamp } from '../../fs/inode.ts';
import type { NewTime } from '../../kernel/calls/paths.ts';
import type { GuestMemory, Pointer } from '../guest-memory.ts';

const NS_PER_SECOND = 1_000_000_000n;
const LAST_TIMESTAMP = 2n ** 64n - 1n;
const TimeFlag = { given: 1, now: 2 } as const;

/** WASI has no type for a pipe, which is "unknown". */
const FILETYPES = new Map([
  [S_IFCHR, 2],
  [S_IFDIR, 3],
  [S_IFREG, 4],
  [S_IFSOCK, 6],
  [S_IFLNK, 7],
]);

export const filetypeOf = (mode: number): number => FILETYPES.get(mode & S_IFMT) ?? 0;

/** WASI's times are unsigned, so others become the nearest that it has. */
function toWasiTime({ sec, nsec }: Timestamp): bigint {
  const time = BigInt(sec) * NS_PER_SECOND + BigInt(nsec);
  return time < 0n ? 0n : time > LAST_TIMESTAMP ? LAST_TIMESTAMP : time;
}

export function writeFilestat(memory: GuestMemory, out: Pointer, stat: Stat | Errno): Errno | 0 {
  if (isErrno(stat)) return stat;
  memory.check(out, 64);
  for (const [at, value] of [stat.dev, stat.ino, filetypeOf(stat.mode), stat.nlink, stat.size].entries())
    memory.set64(out + 8 * at, value);
  for (const [at, time] of [stat.atime, stat.mtime, stat.ctime].entries())
    memory.setBig64(out + 40 + 8 * at, toWasiTime(time));
  return 0;
}

function toNewTime(given: bigint, flags: number): NewTime {
  if (flags !== TimeFlag.given) return flags === TimeFlag.now ? 'now' : 'keep';
  const time = BigInt.asUintN(64, given);
  return { sec: Number(time / NS_PER_SECOND), nsec: Number(time % NS_PER_SECOND) };
}

/** `fstflags` has two bits for each time, which exclude one another. */
export function toNewTimes(atime: bigint, mtime: bigint, flags: number): [NewTime, NewTime] | Errno {
  const both = TimeFlag.given | TimeFlag.now;
  if (flags & ~0xf || (flags & both) === both || flags >> 2 === both) return EINVAL;
  return [toNewTime(atime, flags & both), toNewTime(mtime, flags >> 2)];
}
