import { ENOSYS, toNumber } from '../../base/errno.ts';
import { EXTENSION_MODULE, WASI_MODULE } from '../../instrument/contract.ts';
import { type Binding, deferCall, type ResultCoder, runningGuest, toImport } from '../guest.ts';
import { posixBash } from '../posix/bash.ts';
import { posixDescriptors } from '../posix/descriptors.ts';
import { posixEvents } from '../posix/events.ts';
import { posixPaths } from '../posix/paths.ts';
import { posixProcesses } from '../posix/processes.ts';
import { posixSignals } from '../posix/signals.ts';
import { posixSockets } from '../posix/sockets.ts';
import { wasiEnvironment } from '../wasi/environment.ts';
import { toWasiErrno } from '../wasi/errno.ts';
import { wasiIo } from '../wasi/io.ts';
import type { PortedGuest } from './guest.ts';

export const wasiBindings: Readonly<Record<string, Binding>> = { ...wasiIo, ...wasiEnvironment };
export const posixBindings: Readonly<Record<string, Binding>> = {
  ...posixPaths,
  ...posixDescriptors,
  ...posixEvents,
  ...posixBash,
  ...posixSignals,
  ...posixProcesses,
  ...posixSockets,
};

const fork: Binding<PortedGuest> = (guest) => guest.fork();
const checkpoint: Binding<PortedGuest> = (guest) => guest.checkpoint();

/** A program that was built for a later kernel still loads, and what we lack fails with ENOSYS. */
function toImports(
  bindings: Readonly<Record<string, Binding>>,
  encode: ResultCoder,
  own = {},
): WebAssembly.ModuleImports {
  const known = Object.fromEntries(
    Object.entries(bindings).map(([name, binding]) => [name, toImport(binding, encode)]),
  );
  const missing = toImport(() => ENOSYS, encode);
  return new Proxy<WebAssembly.ModuleImports>(
    { ...known, ...own },
    { get: (imports, name: string) => imports[name] ?? missing },
  );
}

export const portedImports: WebAssembly.Imports = {
  [WASI_MODULE]: toImports(wasiBindings, toWasiErrno),
  [EXTENSION_MODULE]: toImports(posixBindings, toNumber, {
    fork: (): number => deferCall(runningGuest<PortedGuest>(), fork, toNumber, []),
    checkpoint: (): number => deferCall(runningGuest<PortedGuest>(), checkpoint, toNumber, []),
    brk: (end: number): number => toNumber(runningGuest<PortedGuest>().setHeapEnd(end >>> 0)),
  }),
};
