import { O_ACCMODE, PID_MAX } from '../../base/constants.ts';
import { type Errno, isErrno } from '../../base/errno.ts';
import { Inode, S_IFIFO } from '../../fs/inode.ts';
import { mountToWatch, watchesOf } from '../calls/events.ts';
import { Counter } from '../events/counter.ts';
import { Epoll, Interest } from '../events/epoll.ts';
import { Inotify } from '../events/inotify.ts';
import { MemoryDevice } from '../files/devices.ts';
import { DigestFile } from '../files/digest.ts';
import { HostInput, HostOutput, NO_RECEIVER } from '../files/host-streams.ts';
import { anonymousIn, OpenFile } from '../files/open-file.ts';
import { PeekedPipe } from '../files/peeked-pipe.ts';
import { Conduit, ConduitEnd, Pipe } from '../files/pipe.ts';
import { StaleFile } from '../files/stale-file.ts';
import { DirectoryFile, RegularFile, VolumeFile } from '../files/volume-file.ts';
import type { Kernel } from '../kernel.ts';
import { HostLookout } from '../mounts/host-lookout.ts';
import { MountedFile } from '../mounts/mounted-file.ts';
import { OrdinaryMount } from '../mounts/ordinary-mount.ts';
import { WrittenFile } from '../mounts/written-file.ts';
import { Process } from '../process/process.ts';
import { Thread } from '../process/thread.ts';
import { addressIn, familyIn } from '../sockets/address.ts';
import { SocketBuffer } from '../sockets/buffer.ts';
import { DatagramSocket } from '../sockets/datagram-socket.ts';
import { Socket } from '../sockets/socket.ts';
import { SocketStream } from '../sockets/stream.ts';
import { MasterFile } from '../terminal/master-file.ts';
import { PosixSession, Terminal, type WindowSize } from '../terminal/terminal.ts';
import { TerminalFile } from '../terminal/terminal-file.ts';
import { saveScript, scriptIn } from './coverage.ts';
import type { Kind, Kinds } from './graph.ts';
import { inodeKind, mountedFileKind } from './inodes.ts';
import { processKind } from './processes.ts';
import { type Class, check, checkRoom, type Fields, type Saved } from './saved.ts';

const madeBy = (type: Class<object>, make: Kind['make']): Kind => ({ type, make });

const flagsIn = (saved: Saved): number => saved.word('flags');
const inodeIn = (saved: Saved): Inode => saved.object('inode', Inode);

export const sizeIn = (saved: Saved): WindowSize => ({
  cols: saved.int('cols', 0, 0xffff),
  rows: saved.int('rows', 0, 0xffff),
});

function granted<T>(result: T | Errno | undefined): T {
  checkRoom(result && !isErrno(result));
  return result as T;
}

function regularFile(saved: Saved, { volume, mounts }: Kernel): OpenFile {
  const [flags, inode] = [flagsIn(saved), inodeIn(saved)];
  if (!inode.data || inode.isElsewhere || (inode.virtual && (flags & O_ACCMODE || inode.nlink === 0)))
    return new StaleFile(flags, inode);
  const file = new RegularFile(flags, volume, inode);
  const mount = mounts?.around(inode);
  return file.writable && mount instanceof OrdinaryMount ? mount.writing(file) : file;
}

function pipe(saved: Saved, kernel: Kernel): Pipe {
  const named = saved.objectIfAny('named', Inode);
  check(!named || (named.type === S_IFIFO && !kernel.fifos.has(named.ino)), 'a FIFO is not valid');
  return granted(Pipe.create(kernel, named));
}

function terminal(saved: Saved, kernel: Kernel): Terminal {
  const earlier = { number: saved.int('number', 0, 2 ** 19), inode: anonymousIn(saved), hungUp: saved.flag('hungUp') };
  const output = saved.object('output', HostOutput);
  return new Terminal(kernel, output, sizeIn(saved.record('size')), saved.flag('hasKeyboard'), earlier);
}

function interest(saved: Saved): Interest {
  const made = saved.object('set', Epoll).admit(saved.object('file', OpenFile), saved.int('fd'));
  check(!isErrno(made), 'an epoll set is not valid');
  return made;
}

/** Stored snapshots depend on these names. Jobs and tasks are the worker's to add. */
export const KERNEL_KINDS: Kinds = {
  inode: inodeKind,
  mountedFile: mountedFileKind(MountedFile),
  writtenFile: mountedFileKind(WrittenFile),
  process: processKind,
  thread: madeBy(Thread, (saved) => new Thread(saved.object('process', Process), saved.int('tid', 2, PID_MAX))),
  posixSession: madeBy(PosixSession, (saved) => new PosixSession(saved.int('id'))),

  path: madeBy(VolumeFile, (saved, { volume }) => new VolumeFile(flagsIn(saved), volume, inodeIn(saved))),
  folder: madeBy(DirectoryFile, (saved, { volume }) => new DirectoryFile(flagsIn(saved), volume, inodeIn(saved))),
  file: madeBy(RegularFile, regularFile),
  staleFile: madeBy(StaleFile, (saved) => new StaleFile(flagsIn(saved), inodeIn(saved))),
  device: madeBy(MemoryDevice, (saved, { random }) => new MemoryDevice(flagsIn(saved), inodeIn(saved), random)),
  digest: madeBy(DigestFile, (saved) => new DigestFile(anonymousIn(saved))),

  pipe: madeBy(Pipe, pipe),
  input: madeBy(HostInput, (_, kernel) => new HostInput(kernel)),
  output: madeBy(HostOutput, (saved, kernel) => new HostOutput(kernel, NO_RECEIVER, saved.number('credit', -Infinity))),
  end: madeBy(ConduitEnd, (saved) => saved.object('conduit', Conduit).open(flagsIn(saved))),
  readAhead: madeBy(PeekedPipe, (saved) => new PeekedPipe(flagsIn(saved), saved.object('rest', ConduitEnd))),

  terminal: madeBy(Terminal, terminal),
  terminalFile: madeBy(TerminalFile, (saved) => saved.object('terminal', Terminal).newFile(flagsIn(saved))),
  master: madeBy(MasterFile, (saved, kernel) =>
    granted(MasterFile.open(kernel, flagsIn(saved), saved.object('terminal', Terminal))),
  ),

  socket: madeBy(Socket, (saved, kernel) => new Socket(kernel, familyIn(saved), flagsIn(saved))),
  datagramSocket: madeBy(
    DatagramSocket,
    (saved, kernel) => new DatagramSocket(kernel, familyIn(saved), flagsIn(saved), kernel.network.datagramPorts),
  ),
  stream: madeBy(
    SocketStream,
    (saved, { memory }) => new SocketStream(addressIn(saved.record('address')), new SocketBuffer(memory)),
  ),

  counter: madeBy(
    Counter,
    (saved) => new Counter(flagsIn(saved), anonymousIn(saved), saved.big('count'), saved.flag('isSemaphore')),
  ),
  epoll: madeBy(Epoll, (saved, { memory }) =>
    Object.assign(new Epoll(anonymousIn(saved), memory), { flags: flagsIn(saved) }),
  ),
  interest: madeBy(Interest, interest),
  inotify: madeBy(Inotify, (saved, kernel) => watchesOf(kernel).open(flagsIn(saved), anonymousIn(saved))),
};

/** What leads to all of a kernel's objects. Its counters, clock and random source are carried apart from them. */
export function saveKernel(kernel: Kernel): Fields {
  return {
    processes: [...kernel.processes.values()],
    runQueue: kernel.runQueue.save(),
    locks: kernel.locks.save(),
    network: kernel.network.save(),
    watches: kernel.watches?.save(),
    scripts: kernel.coverage?.map(saveScript),
    awaitingSemaphores: kernel.semaphorePosted.save(),
  };
}

export function reviveKernel(saved: Saved, kernel: Kernel): void {
  const lookOut = (inode: Inode): HostLookout | undefined => {
    const mount = mountToWatch(kernel, inode);
    return mount && new HostLookout(mount, watchesOf(kernel), inode);
  };
  // This keeps their order, in the table and among their parents' children.
  saved.objects('processes', Process);
  kernel.runQueue.revive(saved.record('runQueue'));
  kernel.locks.revive(saved.record('locks'));
  kernel.network.revive(saved.record('network'));
  kernel.semaphorePosted.revive(saved, 'awaitingSemaphores');
  kernel.coverage &&= saved.records('scripts').map(scriptIn);
  if (saved.has('watches')) watchesOf(kernel).revive(saved.record('watches'), lookOut);
}
