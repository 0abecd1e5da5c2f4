import { join } from 'node:path';
import { contentOf, digest } from './cache.ts';
import type { Log } from './log.ts';
import { WASM } from './toolchain.ts';

const PATCHES = ['ranges', 'steps'].map((name: string): string => join(WASM, `libc/borrowed/regex-${name}.patch`));

export const REGEX_PATCHES_KEY: string = digest(PATCHES.map((path: string): string => contentOf(path)));

/** `folder` holds a copy of glibc's regular expressions. */
export async function patchRegex(folder: string, log: Log): Promise<void> {
  for (const patch of PATCHES) await log.run(['patch', '-p2', '--fuzz=0', '-i', patch], folder);
}
