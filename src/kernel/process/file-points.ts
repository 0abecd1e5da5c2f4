import type { FaultyCall } from '../../base/constants.ts';
import { type Errno, isErrno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import type { Location } from '../../fs/locate.ts';
import { FIRST_USER_INO } from '../../fs/volume.ts';
import type { OpenFile } from '../files/open-file.ts';
import { faultAt } from './faults.ts';
import type { Process } from './process.ts';
import { passPoint } from './switch-points.ts';

/** Where a test can step into a call on a file: a seed may hold the process back, and a rule may make the call fail. */

/** Nobody races for the system's files, or for the names that a search of PATH tries. */
const isContested = (directory: Inode, inode: Inode | undefined): boolean =>
  inode
    ? inode.ino >= FIRST_USER_INO && !inode.virtual
    : !(directory.name.endsWith('bin') && directory.ino < FIRST_USER_INO);

export function atPath(process: Process, call: FaultyCall, location: Location | Errno, opened?: Inode): Errno | 0 {
  const { runQueue, faults } = process.kernel;
  if (isErrno(location)) return 0;
  if (runQueue.seed !== 0 && (call === 'exec' || isContested(location.directory, opened ?? location.inode)))
    passPoint(process, `${call} ${location.name}`);
  return faults.length > 0 ? faultAt(process, call, location) : 0;
}

/** An open file goes by the path under which it was opened, and by its own inode: a saved path has none. */
export function atFile(process: Process, call: FaultyCall, file: OpenFile | undefined): Errno | 0 {
  if (file?.openedAs) return atPath(process, call, file.openedAs, file.inode);
  if (process.kernel.runQueue.seed !== 0 && call !== 'stat') passPoint(process, `${call} by ${process.name}`);
  return 0;
}
