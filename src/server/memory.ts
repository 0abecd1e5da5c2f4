/** Where the machine's memory is not known. */
const FALLBACK_BYTES = 2 ** 30;
/** The host has a second copy of all files, and the calls' output besides. */
const SHARE_OF_MACHINE = 1 / 3;

/** What a server's sandboxes may have together, unless its owner says. */
export function defaultMemoryBytes(): number {
  const { process } = globalThis;
  const total = process?.getBuiltinModule?.('node:os')?.totalmem();
  // A container's limit. Without one, it is zero or very large.
  const allowed = process?.constrainedMemory?.() || Infinity;
  return total ? Math.floor(Math.min(total, allowed) * SHARE_OF_MACHINE) : FALLBACK_BYTES;
}
