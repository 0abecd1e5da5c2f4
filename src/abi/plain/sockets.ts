import { EINVAL, isErrno } from '../../base/errno.ts';
import { Message } from '../../kernel/calls/sockets.ts';
import type { Binding } from '../guest.ts';
import type { Pointer } from '../guest-memory.ts';
import { type Transfer, vectored } from '../wasi/io.ts';
import { needing } from './descriptors.ts';
import type { PlainGuest } from './guest.ts';
import { FdFlag, withOwnBlocking } from './handles.ts';
import { ALL_RIGHTS, Right } from './rights.ts';

const ReceiveFlag = { peek: 1, waitAll: 2 } as const;
const SHUT_BOTH = 3;

const recv: Transfer = ({ calls, process }, fd, bytes, at, count, flags) =>
  calls.recv(process, fd, bytes, at, count, flags);
const send: Transfer = ({ calls, process }, fd, bytes, at, count) => calls.send(process, fd, bytes, at, count, 0);

/** Preview 1 cannot make a socket, so these serve those that a program inherits. */
export const plainSockets: Readonly<Record<string, Binding<PlainGuest>>> = {
  sock_accept: needing(Right.accept, ({ calls, process, memory, handles }, handle, flags: number, out: Pointer) => {
    if (flags & ~FdFlag.nonblock) return EINVAL;
    memory.check(out, 4);
    const accepted = withOwnBlocking(handle, () => calls.accept(process, handle.fd, 0));
    if (isErrno(accepted)) return accepted;
    memory.set32(out, handles.add(accepted.fd, ALL_RIGHTS, 0, flags));
    return 0;
  }),

  sock_recv: needing(Right.read, (guest, handle, iovs: Pointer, count: number, given: number, out, flagsOut) => {
    if (given & ~(ReceiveFlag.peek | ReceiveFlag.waitAll)) return EINVAL;
    const flags = (given & ReceiveFlag.peek ? Message.peek : 0) | (given & ReceiveFlag.waitAll ? Message.waitAll : 0);
    // A stream is never truncated.
    guest.memory.set16(flagsOut, 0);
    return withOwnBlocking(handle, () => vectored(guest, recv, true, handle.fd, iovs, count, out, flags));
  }),

  sock_send: needing(Right.write, (guest, handle, iovs: Pointer, count: number, flags: number, out: Pointer) =>
    flags ? EINVAL : withOwnBlocking(handle, () => vectored(guest, send, false, handle.fd, iovs, count, out, 0)),
  ),

  /** WASI's flags are each one more than Linux's numbers. */
  sock_shutdown: needing(Right.shutdown, ({ calls, process }, { fd }, how: number) =>
    how < 1 || how > SHUT_BOTH ? EINVAL : calls.shutdown(process, fd, how - 1),
  ),
};
