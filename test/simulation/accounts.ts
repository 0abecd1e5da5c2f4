import { RING_BYTES } from '../../src/kernel/files/byte-ring.ts';
import { HostInput } from '../../src/kernel/files/host-streams.ts';
import type { OpenFile } from '../../src/kernel/files/open-file.ts';
import { ConduitEnd, Pipe } from '../../src/kernel/files/pipe.ts';
import { LOCK_BYTES } from '../../src/kernel/locks.ts';
import { Socket } from '../../src/kernel/sockets/socket.ts';
import { MasterFile } from '../../src/kernel/terminal/master-file.ts';
import type { HostedSandbox } from '../../src/worker/hosted-sandbox.ts';

const sum = <T>(items: Iterable<T>, size: (item: T) => number) =>
  [...new Set(items)].reduce((total, item) => total + size(item), 0);

/** The memory of all that can be reached from a sandbox's processes and from the host's ends. */
function recountMemory({ kernel, agents, jobs, sockets }: HostedSandbox) {
  const processes = [...kernel.processes.values(), ...agents];
  const files = processes
    .flatMap(({ descriptors, call }) => [...descriptors.numbers().map((fd) => descriptors.get(fd)), call?.opening])
    .filter((file): file is OpenFile => file !== undefined);
  const channels = [
    ...files.flatMap((file) => (file instanceof ConduitEnd ? [file.conduit] : [])),
    ...[...jobs.values()].map(({ input }) => input),
  ];
  const streams = [
    ...files.flatMap((file) => (file instanceof Socket ? [file.stream, ...(file.backlog?.waiting ?? [])] : [])),
    ...[...sockets.ends.values()].map(({ stream }) => stream),
  ];
  const lockable = files.map(({ inode }) => inode.ino);
  return (
    sum(processes, ({ memoryBytes }) => memoryBytes) +
    sum(files, (file) => file.heldBytes + (file instanceof MasterFile ? RING_BYTES : 0)) +
    sum(channels, (conduit) =>
      conduit instanceof Pipe ? RING_BYTES : conduit instanceof HostInput ? conduit.buffered : 0,
    ) +
    sum(streams, (stream) => (stream && !stream.closed ? stream.inbox.capacity : 0)) +
    sum(lockable, (ino) => LOCK_BYTES * kernel.locks.count(ino))
  );
}

/** Says which account differs from a recount, if one does. It runs after every step, where `expect` would be too slow. */
export function checkAccounts(sandbox: HostedSandbox) {
  const { memory, volume } = sandbox.kernel;
  const { bytes, files } = volume.recount();
  const sharers = [...sandbox.slot.sandboxes.values()].filter(({ allowance }) => allowance === sandbox.allowance);
  const { cells = [0], cell = 0 } = sandbox.allowance?.spec ?? {};
  const accounts = {
    memory: [memory.used, recountMemory(sandbox)],
    bytes: [volume.usage.bytes, bytes],
    files: [volume.usage.files, files],
    allowance: [cells[cell], Math.ceil(sum(sharers, ({ kernel }) => kernel.memory.share?.counted ?? 0) / 1024)],
  };
  return Object.entries(accounts).find(([, [kept, counted]]) => kept !== counted);
}
