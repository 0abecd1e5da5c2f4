import { POLLERR, POLLHUP, POLLIN, POLLNVAL, POLLOUT } from '../../base/constants.ts';
import { countIn, EINVAL, EPIPE, type Errno, isErrno } from '../../base/errno.ts';
import { type FilePoll, pollFiles } from '../../kernel/calls/poll.ts';
import { ClockId } from '../../kernel/calls/system.ts';
import { MAX_DESCRIPTORS } from '../../kernel/limits.ts';
import type { Pointer } from '../guest-memory.ts';
import { toWasiErrno } from '../wasi/errno.ts';
import type { PlainGuest } from './guest.ts';
import { Right } from './rights.ts';

const SUBSCRIPTION_BYTES = 48;
const EVENT_BYTES = 32;
const EventType = { clock: 0, read: 1, write: 2 } as const;
const ABSOLUTE_TIME = 1;
const HANGUP = 1;

/** A subscription, as the kernel's poll takes it. One that is refused counts as ready. */
interface Subscription extends FilePoll {
  readonly errno?: Errno;
  readonly deadline?: number;
}

const refused = (errno: Errno): Subscription => ({ errno, events: 0, fixed: POLLNVAL });

function toClock({ memory, process }: PlainGuest, subscription: Pointer): Subscription {
  const { clock } = process.kernel;
  const id = memory.u32(subscription + 16);
  const flags = memory.u16(subscription + 40);
  if (id > ClockId.monotonic || flags & ~ABSOLUTE_TIME) return refused(EINVAL);
  const timeout = (memory.u32(subscription + 28) * 2 ** 32 + memory.u32(subscription + 24)) / 1e6;
  const began = process.deadlineAfter(0);
  const offset = id === ClockId.realtime && flags & ABSOLUTE_TIME ? clock.realtime() - clock.monotonic() : 0;
  return { events: 0, deadline: flags & ABSOLUTE_TIME ? timeout - offset : began + timeout };
}

function toDescriptor({ memory, handles }: PlainGuest, subscription: Pointer, reading: boolean): Subscription {
  const handle = handles.get(memory.u32(subscription + 16), Right.poll | (reading ? Right.read : Right.write));
  return isErrno(handle) ? refused(handle) : { file: handle.file, events: reading ? POLLIN : POLLOUT };
}

export function pollOneoff(guest: PlainGuest, input: Pointer, output: Pointer, count: number, out: Pointer): Errno | 0 {
  const { memory, process } = guest;
  if (count <= 0 || count > MAX_DESCRIPTORS) return EINVAL;
  memory.check(output, count * EVENT_BYTES);
  // A copy, since the events may be written over the subscriptions.
  const given = memory.slice(input, count * SUBSCRIPTION_BYTES).slice();
  process.charge(count);

  const types = Array.from({ length: count }, (_, index) => given[index * SUBSCRIPTION_BYTES + 8]);
  if (types.some((type) => type > EventType.write)) return EINVAL;
  const subscriptions = types.map((type, index) => {
    const at = input + index * SUBSCRIPTION_BYTES;
    return type === EventType.clock ? toClock(guest, at) : toDescriptor(guest, at, type === EventType.read);
  });
  const ready = pollFiles(
    process,
    subscriptions,
    Math.min(...subscriptions.map(({ deadline }) => deadline ?? Infinity)),
  );
  if (isErrno(ready)) return ready;

  const now = process.kernel.clock.monotonic();
  let event = output;
  for (const [index, { file, events, errno, deadline = Infinity }] of subscriptions.entries()) {
    if (!ready[index] && now < deadline) continue;
    const broken = events === POLLOUT && ready[index] & POLLERR;
    memory.slice(event, 8).set(given.subarray(index * SUBSCRIPTION_BYTES, index * SUBSCRIPTION_BYTES + 8));
    memory.set64(event + 8, toWasiErrno(errno ?? (broken ? EPIPE : 0)) | (types[index] << 16));
    memory.set64(event + 16, file && events === POLLIN ? countIn(file.available) : 0);
    memory.set64(event + 24, ready[index] & (POLLHUP | POLLERR) ? HANGUP : 0);
    event += EVENT_BYTES;
  }
  memory.set32(out, (event - output) / EVENT_BYTES);
  return 0;
}
