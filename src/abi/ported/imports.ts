import { ENOSYS, toNumber } from '../../base/errno.ts';
import { EXTENSION_MODULE, WASI_MODULE } from '../../instrument/contract.ts';
import { type Binding, type Import, type ResultCoder, runningGuest, toImport } from '../guest.ts';
import { posixBash } from '../posix/bash.ts';
import { posixDescriptors } from '../posix/descriptors.ts';
import { posixEvents } from '../posix/events.ts';
import { posixMappings } from '../posix/mappings.ts';
import { posixPaths } from '../posix/paths.ts';
import { posixProcesses } from '../posix/processes.ts';
import { posixSignals } from '../posix/signals.ts';
import { posixSockets } from '../posix/sockets.ts';
import { posixThreads } from '../posix/threads.ts';
import { wasiEnvironment } from '../wasi/environment.ts';
import { toWasiErrno } from '../wasi/errno.ts';
import { wasiIo } from '../wasi/io.ts';
import type { PortedGuest } from './guest.ts';
import { sideModuleBindings } from './side-modules.ts';
import { createThread, exitThread } from './threads.ts';

export const wasiBindings: Readonly<Record<string, Binding>> = { ...wasiIo, ...wasiEnvironment };
export const posixBindings: Readonly<Record<string, Binding>> = {
  ...posixPaths,
  ...posixDescriptors,
  ...posixEvents,
  ...posixMappings,
  ...posixBash,
  ...posixSignals,
  ...posixProcesses,
  ...posixSockets,
  ...posixThreads,
};

/** Only a suspended process can be copied, so these always wait. */
const copying: Readonly<Record<string, Binding<PortedGuest>>> = {
  fork: (guest) => guest.fork(),
  offer_image: (guest) => guest.offerImage(),
};

/** These change what the task itself keeps. */
const ofTask: typeof copying = {
  thread_create: createThread,
  ...sideModuleBindings,
};

const importsOf = (bindings: typeof copying, encode: ResultCoder): Import<PortedGuest>[] =>
  Object.entries(bindings).map(([name, binding]) => ({ name, binding, encode }));

const wasi = importsOf(wasiBindings, toWasiErrno);
const posix = importsOf({ ...posixBindings, ...ofTask }, toNumber);
const byName = new Map([...wasi, ...posix, ...importsOf(copying, toNumber)].map((known) => [known.name, known]));

const missing = (encode: ResultCoder): Import<PortedGuest> => ({ name: '', binding: () => ENOSYS, encode });

export const portedImport = (name: string): Import<PortedGuest> => byName.get(name) ?? missing(toNumber);

/** A program that was built for a later kernel still loads, and what we lack fails with ENOSYS. */
function toImports(known: readonly Import<PortedGuest>[], encode: ResultCoder, own = {}): WebAssembly.ModuleImports {
  const lacking = toImport(missing(encode));
  return new Proxy<WebAssembly.ModuleImports>(
    { ...Object.fromEntries(known.map((one) => [one.name, toImport(one)])), ...own },
    { get: (imports, name: string) => imports[name] ?? lacking },
  );
}

export const portedImports: WebAssembly.Imports = {
  [WASI_MODULE]: toImports(wasi, toWasiErrno),
  [EXTENSION_MODULE]: toImports(posix, toNumber, {
    fork: (): number => runningGuest().answerLater('fork', []),
    offer_image: (): number => runningGuest().answerLater('offer_image', []),
    thread_exit: (word: number): number => exitThread(runningGuest(), word),
    brk: (end: number): number => toNumber(runningGuest<PortedGuest>().setHeapEnd(end >>> 0)),
  }),
};
