import { type ByteString, byteStringToText } from '../../base/bytes.ts';
import type { FaultyCall } from '../../base/constants.ts';
import type { Errno } from '../../base/errno.ts';
import { type Location, pathOf } from '../../fs/locate.ts';
import type { Process } from './process.ts';

/** A failure that the sandbox's owner has asked for. */
export interface FaultRule {
  readonly id: number;
  /** For absolute paths with no links in them. */
  readonly pattern: RegExp;
  readonly calls: readonly FaultyCall[];
  readonly errno: Errno;
  /** How many more calls it lets through, and how many it then fails. */
  after: number;
  times: number;
}

function pathTo({ volume }: Process, { directory, name, inode }: Location): ByteString | undefined {
  const folder = volume.current(inode?.isDirectory ? inode : directory);
  const path = folder && pathOf(volume, folder);
  return path === undefined || inode?.isDirectory ? path : `${path === '/' ? '' : path}/${name}`;
}

/** The failure that is due for a call. The host's own calls, which have no job, are spared. */
export function faultAt(process: Process, call: FaultyCall, location: Location): Errno | 0 {
  if (!process.job) return 0;
  const path = byteStringToText(pathTo(process, location) ?? '');
  for (const rule of process.kernel.faults) {
    if (rule.times === 0 || !rule.calls.includes(call) || !rule.pattern.test(path)) continue;
    // A call counts once, though it may have two paths, or be made again after a wait.
    const state = process.continuedCall();
    if (state.passedFaults?.includes(rule.id)) continue;
    if (rule.after === 0) {
      rule.times--;
      return rule.errno;
    }
    rule.after--;
    state.passedFaults = [...(state.passedFaults ?? []), rule.id];
  }
  return 0;
}
