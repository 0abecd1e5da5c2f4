import type { Errno } from '../../base/errno.ts';
import type { Guest } from '../guest.ts';
import type { Pointer } from '../guest-memory.ts';

export const posixMappings = {
  map_add: ({ calls, process, memory }: Guest, fd: number, start: Pointer, size: number, offset: bigint): Errno | 0 =>
    calls.addMapping(process, fd, memory.check(start, size >>> 0), size >>> 0, Number(offset)),

  map_remove: ({ calls, process }: Guest, start: Pointer): Errno | 0 => calls.removeMapping(process, start >>> 0),

  map_refresh: ({ calls, process, memory }: Guest): number | Errno => calls.refreshMapping(process, memory.bytes),
};
