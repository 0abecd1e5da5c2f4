import { POLLERR, POLLHUP, POLLIN, POLLOUT } from '../../base/constants.ts';
import { BLOCKED, EINVAL, EPIPE, type Errno } from '../../base/errno.ts';
import { ClockId } from '../../kernel/calls/system.ts';
import { MAX_DESCRIPTORS } from '../../kernel/limits.ts';
import type { WaitQueue } from '../../kernel/wait-queue.ts';
import type { Pointer } from '../guest-memory.ts';
import { toWasiErrno } from '../wasi/errno.ts';
import type { PlainGuest } from './guest.ts';
import { Right } from './rights.ts';

const SUBSCRIPTION_BYTES = 48;
const EVENT_BYTES = 32;
const EventType = { clock: 0, read: 1, write: 2 } as const;
const ABSOLUTE_TIME = 1;
const HANGUP = 1;

interface Outcome {
  readonly errno: Errno;
  readonly bytes?: number;
  readonly flags?: number;
}

/** What a subscription that has not happened waits for. */
interface Waiting {
  readonly deadline?: number;
  readonly queue?: WaitQueue;
}

function checkClock({ memory, process }: PlainGuest, subscription: Pointer): Outcome | Waiting {
  const { clock } = process.kernel;
  const id = memory.u32(subscription + 16);
  const flags = memory.u16(subscription + 40);
  if (id > ClockId.monotonic || flags & ~ABSOLUTE_TIME) return { errno: EINVAL };
  const timeout = (memory.u32(subscription + 28) * 2 ** 32 + memory.u32(subscription + 24)) / 1e6;
  const began = process.deadlineAfter(0);
  const offset = id === ClockId.realtime && flags & ABSOLUTE_TIME ? clock.realtime() - clock.monotonic() : 0;
  const deadline = flags & ABSOLUTE_TIME ? timeout - offset : began + timeout;
  return clock.monotonic() >= deadline ? { errno: 0 } : { deadline };
}

function checkDescriptor({ memory, handles }: PlainGuest, subscription: Pointer, reading: boolean): Outcome | Waiting {
  const handle = handles.get(memory.u32(subscription + 16), Right.poll | (reading ? Right.read : Right.write));
  if (typeof handle === 'number') return { errno: handle };
  const { file } = handle;
  const state = file.poll();
  if (!(state & ((reading ? POLLIN : POLLOUT) | POLLHUP | POLLERR))) return { queue: file.changed };
  return {
    errno: !reading && state & POLLERR ? EPIPE : 0,
    bytes: reading ? Math.max(0, file.available) : 0,
    flags: state & (POLLHUP | POLLERR) ? HANGUP : 0,
  };
}

export function pollOneoff(guest: PlainGuest, input: Pointer, output: Pointer, count: number, out: Pointer): Errno {
  const { memory, process } = guest;
  if (count <= 0 || count > MAX_DESCRIPTORS) return EINVAL;
  memory.check(input, count * SUBSCRIPTION_BYTES);
  memory.check(output, count * EVENT_BYTES);
  process.charge(count);

  const waits: Waiting[] = [];
  const events: (Outcome & { type: number; userdata: Uint8Array })[] = [];
  for (let index = 0; index < count; index++) {
    const subscription = input + index * SUBSCRIPTION_BYTES;
    const type = memory.u8(subscription + 8);
    if (type > EventType.write) return EINVAL;
    const state =
      type === EventType.clock
        ? checkClock(guest, subscription)
        : checkDescriptor(guest, subscription, type === EventType.read);
    if ('errno' in state) events.push({ ...state, type, userdata: memory.slice(subscription, 8).slice() });
    else waits.push(state);
  }
  if (events.length === 0) {
    for (const { queue, deadline } of waits) process.block(queue, deadline);
    return BLOCKED;
  }
  for (const [index, { userdata, errno, type, bytes = 0, flags = 0 }] of events.entries()) {
    const event = output + index * EVENT_BYTES;
    memory.slice(event, 8).set(userdata);
    memory.set64(event + 8, toWasiErrno(errno) | (type << 16));
    memory.set64(event + 16, bytes);
    memory.set64(event + 24, flags);
  }
  memory.set32(out, events.length);
  return 0;
}
