import { O_CLOEXEC } from '../../base/constants.ts';
import { EAGAIN, EBADF, ENOBUFS, ENOTSUP, type Errno, isErrno } from '../../base/errno.ts';
import type { OpenFile } from '../files/open-file.ts';
import type { Process } from '../process/process.ts';
import { AF_UNIX } from '../sockets/address.ts';
import { Parcels } from '../sockets/parcels.ts';
import { Socket } from '../sockets/socket.ts';
import { installAll } from './descriptors.ts';
import { waitFor } from './io.ts';
import { Message, mayWait, socketCalls, withSocket } from './sockets.ts';

/** Linux's SCM_MAX_FD. */
export const MAX_PASSED = 253;

const carriesFiles = (file: OpenFile | undefined): boolean =>
  file instanceof Socket && file.family === AF_UNIX && !file.takesMessages;

export interface Received {
  readonly count: number;
  readonly fds: readonly number[];
  /** Some files were closed, for lack of room. */
  readonly lostFiles: boolean;
}

/** Descriptors that go with the bytes of an AF_UNIX stream. */
export const passingCalls = {
  sendWithFiles: (process: Process, fd: number, bytes: Uint8Array, flags: number, fds: number[]): number | Errno =>
    withSocket(process, fd, (socket) => {
      const files = fds.map((passed) => process.descriptors.get(passed));
      if (files.includes(undefined)) return EBADF;
      // A socket that carries files could come to hold itself, which takes a garbage collector to undo.
      if (!carriesFiles(socket) || files.some(carriesFiles)) return ENOTSUP;
      const peer = socket.stream?.peer;
      if (peer?.parcels?.isFull) return ENOBUFS;
      const sent = socketCalls.send(process, fd, bytes, 0, bytes.length, flags | Message.dontWait);
      if (sent === EAGAIN && mayWait(socket, flags)) return waitFor(process, socket, false);
      if (isErrno(sent) || sent === 0 || !peer || peer.closed) return sent;
      peer.parcels ??= new Parcels();
      peer.parcels.add(peer.inbox.length - sent, peer.inbox.length, files as OpenFile[]);
      return sent;
    }),

  receiveWithFiles: (process: Process, fd: number, target: Uint8Array, flags: number, room: number): Received | Errno =>
    withSocket(process, fd, (socket) => {
      const parcels = socket.stream?.parcels;
      const parcel = parcels?.first;
      for (const file of parcel?.files ?? []) file.retain();
      // Linux does not wait for more once it has met files. Here they could come during the wait, so none starts.
      const ignored = room > 0 && carriesFiles(socket) ? Message.waitAll : 0;
      const count = socketCalls.recv(process, fd, target, 0, target.length, flags & ~ignored);
      const arrived = parcel && parcel !== parcels.first ? parcel.files : [];
      const installed = installAll(process, arrived.slice(0, room), flags & Message.closeOnExec ? O_CLOEXEC : 0);
      for (const file of parcel?.files ?? []) file.release();
      const fds = isErrno(installed) ? [] : installed;
      return isErrno(count) ? count : { count, fds, lostFiles: fds.length < arrived.length };
    }),
};
