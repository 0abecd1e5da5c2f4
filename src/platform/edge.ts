import importable from 'hermitsh:catalogue';
import packages from 'hermitsh:programs';
import { fetchBytes } from './fetch-bytes.ts';
import { MIB, type Platform } from './types.ts';

/** What edge runtimes have in common. An isolate has 128 MB for all its requests, their JavaScript and their wasm memories. */
export const edge: Omit<Platform, 'loop' | 'fetchTraits'> = {
  cores: 1,
  packages,
  importable,
  needsImports: true,
  defaultLimits: {
    memoryBytes: 32 * MIB,
    fsBytes: 16 * MIB,
    files: 20_000,
    processes: 64,
    outputBytes: 8 * MIB,
    fuel: Infinity,
  },
  runtimeMemoryBytes: 96 * MIB,
  poolBudget: () => ({ instances: 8, retainedBytes: 8 * MIB }),
  read: fetchBytes,
};
