import { appendFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'fflate';
import { PACKED_DATA_SECTION } from '../../src/abi/ported/packed-data.ts';
import { atOnce } from '../../src/base/slices.ts';
import { Writer } from '../../src/instrument/binary/binary.ts';
import { decodeModule, encodeModule } from '../../src/instrument/binary/module-codec.ts';
import { unpackTool } from './archives.ts';
import { type Stage, stage } from './cache.ts';
import type { Log } from './log.ts';
import type { Recipe } from './recipe.ts';

/** Unpacked and not installed, since clang would run any wasm-opt on the PATH, and spoil what a recipe links. */
const binaryen: Stage = stage({
  owner: 'binaryen',
  step: 'download',
  inputs: [],
  brief: true,
  async run(folder: string, log: Log): Promise<void> {
    await unpackTool('binaryen', folder, log);
  },
});

const FEATURES = 'simd sign-ext nontrapping-float-to-int mutable-globals bulk-memory multivalue reference-types';
const FLAGS = [...FEATURES.split(' ').map((name: string): string => `--enable-${name}`), '-Oz'];

/** Takes the data out of a program, and gives it as one run of bytes from its lowest address. */
function takeData(path: string): Uint8Array {
  const module = atOnce(decodeModule(readFileSync(path)));
  const segments = module.data.map(({ offset, bytes }) => ({ at: offset?.[0].value as number, bytes }));
  const [first, last] = [segments[0], segments[segments.length - 1]];
  const data = new Uint8Array(last.at + last.bytes.length - first.at);
  for (const { at, bytes } of segments) data.set(bytes, at - first.at);
  module.data = [];
  writeFileSync(path, atOnce(encodeModule(module, false)));
  return data;
}

function addPackedData(path: string, data: Uint8Array): void {
  const section = new Writer();
  section.byte(0);
  section.sized((content: Writer): void => {
    content.name(PACKED_DATA_SECTION);
    content.append(deflateSync(data, { level: 9, mem: 12 }));
  });
  appendFileSync(path, section.bytes);
}

/**
 * A packaged port with smaller programs, which do the same. This comes after src/instrument, whose passes know the
 * compiler's code by its shape.
 */
export function shrunk({ name, training }: Recipe, built: Stage): Stage {
  // Code that is laid out by a profile gains little, and its loops get slower.
  const flags = training ? undefined : FLAGS;
  return stage({
    owner: name,
    step: 'shrink',
    inputs: [built.key, flags, PACKED_DATA_SECTION],
    needs: [built, binaryen],
    async run(folder: string, log: Log): Promise<void> {
      cpSync(built.path, folder, { recursive: true });
      for (const program of readdirSync(folder).filter((file: string): boolean => file.endsWith('.wasm'))) {
        const data = takeData(join(folder, program));
        if (flags) await log.run([join(binaryen.path, 'usr/bin/wasm-opt'), ...flags, program, '-o', program], folder);
        addPackedData(join(folder, program), data);
        if (!WebAssembly.validate(readFileSync(join(folder, program))))
          throw new Error(`${program} is not valid once shrunk`);
      }
    },
  });
}
