/** C programs that print what system calls answer, built both for Linux and with our libc. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type ProgramPackage, Sandbox, type SandboxOptions } from 'hermitsh';
import { contentOf } from '../../wasm/driver/cache.ts';
import { installPackages } from '../../wasm/driver/debian.ts';
import { packaged } from '../../wasm/driver/package.ts';
import { inBin, type Recipe } from '../../wasm/driver/recipe.ts';
import { TOOLCHAIN_PACKAGES } from '../../wasm/driver/toolchain.ts';
import netcat from '../../wasm/ports/netcat/recipe.ts';
import { NATIVE_BUILDS } from './native.ts';

const HEADER = fileURLToPath(new URL('probe.h', import.meta.url));

interface Extras extends Pick<Recipe, 'threads' | 'dlopen'> {
  /** Side modules, with the flags that make each from the same source. They go in /usr/lib, and NATIVE_BUILDS/lib. */
  readonly sides?: Record<string, string>;
}

/** Puts the program on the oracle's PATH, and gives the options that put it on a sandbox's. */
export async function buildProbe(file: URL, { sides = {}, ...features }: Extras = {}): Promise<SandboxOptions> {
  const source = fileURLToPath(file);
  const name = basename(source, '.c');
  await installPackages(TOOLCHAIN_PACKAGES);
  const buildNatively = (output: string, flags: string) => {
    const native = join(NATIVE_BUILDS, output);
    mkdirSync(dirname(native), { recursive: true });
    execFileSync('gcc', ['-w', '-include', HEADER, '-o', `${native}.${process.pid}`, source, ...flags.split(' ')]);
    renameSync(`${native}.${process.pid}`, native);
  };
  buildNatively(`bin/${name}`, '-rdynamic -lm');
  for (const [side, flags] of Object.entries(sides)) buildNatively(`lib/${side}`, `-shared -fPIC ${flags}`);
  // In one step, clang would also run binaryen's wasm-opt where that is installed, which spoils the object.
  const compile = (output: string, flags = '') =>
    `$CC -include '${HEADER}' -fvisibility=default ${flags} -c -o probe.o '${source}' && $CC -o ${output} probe.o # ${contentOf(source)} ${contentOf(HEADER)}`;
  // A recipe needs a source package, and any small one will do.
  const recipe = {
    name,
    source: netcat.source,
    ...features,
    build: [compile(name), ...Object.entries(sides).map(([side, flags]) => compile(side, `-fPIC ${flags}`))],
    sideModules: Object.fromEntries(Object.keys(sides).map((side) => [`/usr/lib/${side}`, side])),
    programs: inBin(name, name),
  };
  const built = packaged(recipe, { keepNames: false });
  await built.ready();
  const read = (asset: string) => readFileSync(join(built.path, asset));
  const probe: ProgramPackage = {
    manifest: JSON.parse(`${read('port.json')}`),
    assets: Object.fromEntries(
      [`${name}.wasm`, ...Object.keys(sides).map((side) => `${side}.bin`)].map((asset) => [asset, read(asset)]),
    ),
  };
  return { programs: { probe } };
}

/** For a probe that makes the file `ready` and waits for `go`: its output in a live fork, a live snapshot and the original. */
export async function finishesInCopies(probe: SandboxOptions, command: string) {
  await using original = await Sandbox.create(probe);
  await original.exec(`(${command}; touch done) >out 2>&1 & until [ -e ready ]; do sleep 0.01; done`);
  await using forked = await original.fork({ live: true });
  await using resumed = await Sandbox.create({ ...probe, snapshot: await original.snapshot({ live: true }) });
  const finish = 'touch go; until [ -e done ]; do sleep 0.01; done; cat out';
  const results = await Promise.all([forked, resumed, original].map((one) => one.exec(finish, { timeoutMs: 60_000 })));
  return results.map(({ stdout }) => stdout);
}
