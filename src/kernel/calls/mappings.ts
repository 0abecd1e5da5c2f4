import { SIGBUS } from '../../base/constants.ts';
import { BLOCKED, EBADF, EINVAL, ENOMEM, type Errno, ESTALE, isErrno } from '../../base/errno.ts';
import { advance, Mappings } from '../files/mappings.ts';
import type { OpenFile } from '../files/open-file.ts';
import { RegularFile } from '../files/volume-file.ts';
import { MAX_DESCRIPTORS, TRANSFER_STEP } from '../limits.ts';
import type { Process } from '../process/process.ts';
import { transferCost } from './io.ts';

/** These keep a copy in a program's memory equal to a part of a file. */
export const mappingCalls = {
  addMapping(process: Process, fd: number, address: number, size: number, offset: number): Errno | 0 {
    const { kernel } = process;
    const file = process.descriptors.get(fd);
    if (!file?.readable) return EBADF;
    if (offset < 0) return EINVAL;
    if (!(file instanceof RegularFile)) return 0;
    kernel.mappings ??= new Mappings(kernel);
    if (kernel.mappings.of(process).size >= MAX_DESCRIPTORS) return ENOMEM;
    kernel.mappings.add(process, { file, address, offset, size, staleFrom: 0, staleTo: 0 });
    return 0;
  },

  removeMapping(process: Process, address: number): 0 {
    process.mappings?.remove(process, address);
    return 0;
  },

  /** Brings a part of one up to date in the program's `memory`. Returns zero if none was stale. */
  refreshMapping(process: Process, memory: Uint8Array): number | Errno {
    const mapping = process.mappings?.firstStale(process);
    if (!mapping) return 0;
    const { address, offset, staleFrom, staleTo } = mapping;
    const target = memory.subarray(address + staleFrom, address + Math.min(staleTo, staleFrom + TRANSFER_STEP));
    const read = readAt(process, mapping.file, offset + staleFrom, target);
    if (read === BLOCKED) {
      // More may go stale while it waits, so the next try starts afresh.
      const call = process.continuedCall();
      advance(mapping, call.progress);
      call.progress = 0;
      return BLOCKED;
    }
    if (isErrno(read)) process.signal(SIGBUS);
    else target.fill(0, read);
    advance(mapping, TRANSFER_STEP);
    process.charge(transferCost(target.length));
    return 1;
  },
};

function readAt(process: Process, file: OpenFile, offset: number, target: Uint8Array): number | Errno {
  // In a copy of the sandbox, a mounted file may be gone.
  if (!(file instanceof RegularFile)) return ESTALE;
  const before = file.offset;
  file.offset = offset;
  const read = file.read(process, target, 0, target.length);
  file.offset = before;
  return read;
}
