import { UnsupportedModuleError } from '../binary/binary.ts';
import { binary, flatten, i32, load } from '../binary/code.ts';
import { ExportKind, type Module } from '../binary/module.ts';
import { Op } from '../binary/opcodes.ts';
import { EXTENSION_MODULE } from '../contract.ts';
import { exportedAddress } from './ported-memory.ts';
import type { Suspension } from './suspension.ts';

/** These take no lock, so no other thread may get a turn inside them. */
const INDIVISIBLE = /^(uncached_(malloc|free)|realloc|aligned_alloc|posix_memalign|__hermitsh_switch_thread)$/;

export function checkIndivisible(suspension: Suspension): void {
  const found = suspension.module.functions.find(({ name }, index) => INDIVISIBLE.test(name) && suspension.has(index));
  if (found) throw new UnsupportedModuleError(`its ${found.name} can suspend, which is not safe with threads`);
}

/**
 * Without shared memory the linker makes one copy of the thread-local variables, at a fixed `__tls_base`. That becomes
 * their initial image, and the code finds its own copy through a variable that the libc changes with the thread.
 */
export function separateThreadLocals(module: Module): void {
  const base = module.exported('__tls_base', ExportKind.global);
  const image = base === undefined ? 0 : module.globals[base].init[0].value;
  const [first, constants] = module.data;
  const size = first.offset?.[0].value === image ? first.bytes.length : 0;
  module.defineImport(EXTENSION_MODULE, 'thread_locals_image', i32(image));
  module.defineImport(EXTENSION_MODULE, 'thread_locals_size', i32(size));
  if (size === 0) return;

  // The image never changes, so it joins the constants, which a fork does not copy.
  const gap = (constants.offset?.[0].value as number) - image;
  const bytes = new Uint8Array(gap + constants.bytes.length);
  bytes.set(first.bytes);
  bytes.set(constants.bytes, gap);
  module.data.splice(0, 2, { offset: first.offset, bytes });

  const pointer = exportedAddress(module, '__hermitsh_thread_locals');
  // What the code adds to the base is already an address in the image.
  const shift = binary(load(i32(pointer), 0), Op.sub, i32(image));
  for (const func of module.functions) {
    func.code = flatten(
      func.code.map((instruction) =>
        instruction.op === Op.globalGet && instruction.value === base ? shift : instruction,
      ),
    );
  }
}
