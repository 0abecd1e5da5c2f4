import { inflateSync } from 'fflate';

/** A port that is built for size has its data deflated in this custom section, and none that the engine would copy. */
export const PACKED_DATA_SECTION = 'hermitsh.data';

/** Undoes raw DEFLATE. A platform's own is far faster than JavaScript that has not run before. */
export type Inflate = (packed: Uint8Array) => Uint8Array;

export function packedDataOf(module: WebAssembly.Module, inflate: Inflate = inflateSync): Uint8Array | undefined {
  const [section] = WebAssembly.Module.customSections(module, PACKED_DATA_SECTION);
  return section && inflate(new Uint8Array(section));
}
