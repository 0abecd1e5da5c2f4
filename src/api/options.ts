import * as is from '../base/checks.ts';
import { LAST_DATE } from '../base/constants.ts';
import type { MountOptions } from '../host/mounts/mount-table.ts';
import type { NetworkOptions } from '../host/network/policy.ts';
import { type Store, storeRule } from '../host/store.ts';
import type { Asset, Limits, ProgramPackage } from '../platform/types.ts';
import type { SavedClock } from '../protocol/live.ts';
import type { Determinism } from '../protocol/slot.ts';
import { type PlaceOptions, placeRules } from './context.ts';
import type { InitialFiles } from './files/initial-files.ts';
import type { OnExec } from './on-exec.ts';
import type { Command } from './run/command-run.ts';
import type { Runtime } from './runtime.ts';

export interface SandboxOptions extends PlaceOptions {
  /** A relative path starts at `cwd`. memfs's JSON form is valid. */
  files?: InitialFiles;
  /** By default, one that all sandboxes share. */
  runtime?: Runtime;
  /** How many `exec` calls run at once. By default one, so that they run in call order. */
  concurrency?: number;
  limits?: Partial<Limits>;
  /** What `uname -m` and its kin say, such as `'x86_64'`. By default `'wasm32'`. It does not change what can run. */
  machine?: string;
  /** A virtual clock, seeded randomness and repeatable scheduling. `epoch` is the time at the start. */
  deterministic?: boolean | { seed?: number; epoch?: number | Date | string };
  /** Bytes from `sandbox.snapshot()`. `files` are written over them. */
  snapshot?: ArrayBufferView | ArrayBuffer;
  /** Host folders, by the paths at which they appear. They are read on demand. */
  mounts?: Readonly<Record<string, MountOptions>>;
  /** Keeps the files: each change is stored before the call that made it resolves. What it holds wins over `files`. */
  store?: Store;
  /** The store keeps the processes too, which go on when it is opened again. */
  live?: boolean;
  /** The URLs that programs may fetch. Without it, none. */
  network?: NetworkOptions;
  /** Functions that run as programs, by name or absolute path. `null` hides a program. */
  commands?: Readonly<Record<string, Command | null>>;
  /** Counts the commands and functions that bash scripts run, for `sandbox.coverage()`. */
  coverage?: boolean;
  /** Program packages, and WASI preview 1 commands by name. */
  programs?: Readonly<Record<string, ProgramPackage | Asset>>;
  /** Called before each program starts, which it may refuse. A builtin of bash starts no program. */
  onExec?: OnExec;
}

export const sandboxRules: is.Rules<SandboxOptions> = {
  ...placeRules,
  files: is.object,
  runtime: is.having('a Runtime', 'create'),
  concurrency: is.count,
  limits: is.object,
  machine: [
    "a name such as 'x86_64', of up to 64 letters, digits and _ . -",
    (value) => typeof value === 'string' && /^[\w.-]{1,64}$/.test(value),
  ],
  deterministic: ['true, false or { seed, epoch }', (value) => is.flag[1](value) || is.object[1](value)],
  snapshot: ['bytes from sandbox.snapshot()', is.isBytes],
  mounts: is.object,
  store: storeRule,
  live: is.flag,
  network: is.object,
  commands: is.object,
  coverage: is.flag,
  programs: is.object,
  onExec: is.callback,
};

const limitRules: is.Rules<Limits> = {
  memoryBytes: is.count,
  fsBytes: is.count,
  files: is.count,
  processes: is.count,
  outputBytes: is.count,
  fuel: is.count,
};

const DEFAULT_EPOCH = Date.parse('2025-01-01T00:00:00Z');

export function checkSandboxOptions(options: SandboxOptions): void {
  is.checkOptions('Sandbox.create', options, sandboxRules);
  if (options.live && !options.store) is.refuse('the option live needs a store; a live snapshot opens without it');
}

export function limitsOf({ limits = {} }: SandboxOptions, defaults: Limits): Limits {
  is.checkOptions('limits', limits, limitRules);
  return { ...defaults, ...Object.fromEntries(Object.entries(limits).filter(([, value]) => value !== undefined)) };
}

/** Unless it is set, the clock does not start before `lastChange`, so that new files are newer than a snapshot's. */
export function determinismOf(
  { deterministic, network }: SandboxOptions,
  lastChange = 0,
  saved?: SavedClock['determinism'],
): Determinism | undefined {
  if (!deterministic) return undefined;
  const options = deterministic === true ? {} : deterministic;
  is.checkOptions('deterministic', options, {
    seed: ['a whole number', Number.isSafeInteger],
    epoch: is.date,
  });
  return {
    seed: options.seed ?? saved?.seed ?? 0,
    fakesFetch: network?.fetch !== undefined,
    epoch: new Date(
      options.epoch ?? saved?.epoch ?? Math.min(Math.max(DEFAULT_EPOCH, lastChange), LAST_DATE),
    ).getTime(),
  };
}
