import { EINVAL, ENOSYS } from '../../base/errno.ts';
import { HOST_MODULE, type HostImports, WASI_MODULE } from '../../instrument/contract.ts';
import { type Binding, type Import, runningGuest } from '../guest.ts';
import { wasiEnvironment } from '../wasi/environment.ts';
import { toWasiErrno } from '../wasi/errno.ts';
import { plainDescriptors } from './descriptors.ts';
import type { PlainGuest } from './guest.ts';
import { plainPaths } from './paths.ts';
import { pollOneoff } from './poll.ts';
import { plainSockets } from './sockets.ts';

const FUEL_PER_CALL = 20;
/** WASI's signals are Linux's, less SIGSTKFLT. */
const SIGSTKFLT = 16;
const LAST_WASI_SIGNAL = 30;

const bindings: Readonly<Record<string, Binding<PlainGuest>>> = {
  ...wasiEnvironment,
  ...plainDescriptors,
  ...plainPaths,
  ...plainSockets,
  poll_oneoff: pollOneoff,
  proc_raise: ({ calls, process }, signal: number) =>
    signal >>> 0 > LAST_WASI_SIGNAL ? EINVAL : calls.kill(process, process.pid, signal + Number(signal >= SIGSTKFLT)),
};

export const plainImport = (name: string): Import<PlainGuest> => ({
  name,
  binding: Object.hasOwn(bindings, name) ? bindings[name] : () => ENOSYS,
  encode: toWasiErrno,
});

const guest = (): PlainGuest => runningGuest<PlainGuest>();

/**
 * The program is suspended before every call. It could have used up the engine's stack, and an overflow inside the
 * kernel would leave that half changed.
 */
const deferred =
  (name: string) =>
  (...args: unknown[]): number => {
    guest().process.charge(FUEL_PER_CALL);
    return guest().answerLater(name, args);
  };

const host: HostImports = {
  push: (word) => guest().push(word),
  commit: () => guest().commit(),
  pop: () => guest().pop(),
  grow: (pages) => guest().grow(pages),
  notePath: (path) => guest().workingDirectory.notePath(path),
  cwdSize: () => guest().workingDirectory.cwdSize(),
  putCwd: (buffer, makesPathsAbsolute) => guest().workingDirectory.putCwd(buffer, makesPathsAbsolute),
};

export const plainImports: WebAssembly.Imports = {
  [HOST_MODULE]: { ...host },
  [WASI_MODULE]: new Proxy({}, { get: (_, name: string) => deferred(name) }),
};
