import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { PortManifest } from '../../src/abi/manifest.ts';
import { contentOf, type Stage, stage } from './cache.ts';
import { compiled, librariesOf } from './compile.ts';
import { sourceStage, treeOf, versionOf } from './debian.ts';
import { LIBC_LINK_INPUTS, LIBC_SOURCES, libc } from './libc.ts';
import type { Log } from './log.ts';
import type { Port, Source } from './port.ts';
import { WASM } from './toolchain.ts';

export interface PackageOptions {
  /** Keeps function names in the programs, for profiles. */
  readonly keepNames: boolean;
}

const DEFAULT_STACK_BYTES = (1024 + 512) << 10;
const EXPORTS = ['__stack_pointer', '__heap_base', '__hermitsh_signal_due', '__hermitsh_run_handlers'];
const LINK_FLAGS = [
  '--fatal-warnings',
  '--stack-first',
  '--strip-debug',
  '--table-base=2', // a function pointer must differ from SIG_IGN, which is 1
  ...EXPORTS.map((name: string): string => `--export=${name}`),
];
const ARCHIVE_FLAGS = '--format=ustar --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX';
/** Bundlers and development servers pass a file with this ending through as bytes. */
const DATA_SUFFIX = '.bin';
const INSTRUMENT_VERSION = contentOf(join(WASM, '../src/instrument'));

function programsOf(port: Port): string[] {
  return [...new Set(Object.values(port.programs ?? {}))];
}

function programAsset(built: string): string {
  return `${basename(built)}.wasm`;
}

function mapValues<From, To>(
  record: Readonly<Record<string, From>> = {},
  map: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(
    Object.entries(record).map(([key, value]: [string, From]): [string, To] => [key, map(value)]),
  );
}

/** Points long double operations at wasm/libc/src/x87.c. LLVM's objcopy cannot rename symbols in wasm. */
function withX87Arithmetic(object: Buffer): Buffer {
  return Buffer.from(object.toString('latin1').replace(/__(add|sub|mul|div)tf3/g, '__$1xf3'), 'latin1');
}

/** The port's programs, linked with the libc and still with their names. */
export function linked(port: Port): Stage {
  const objects = compiled(port);
  const flags = [...LINK_FLAGS, '-z', `stack-size=${port.stackBytes ?? DEFAULT_STACK_BYTES}`];
  return stage({
    owner: port.name,
    step: 'link',
    inputs: [objects.key, libc.key, flags, programsOf(port)],
    needs: [objects, libc],
    brief: true,
    async run(folder: string, log: Log): Promise<void> {
      for (const built of programsOf(port)) {
        writeFileSync(join(folder, 'program.o'), withX87Arithmetic(readFileSync(join(objects.path, built))));
        await log.run(['wasm-ld-19', ...flags, 'program.o', ...LIBC_LINK_INPUTS, '-o', programAsset(built)], folder);
        rmSync(join(folder, 'program.o'));
      }
    },
  });
}

/** Debian's account of each source's licences, then the source's own licence text. */
function noticesOf(sources: readonly Source[]): string {
  const texts = sources.flatMap((source: Source): string[] =>
    ['debian/copyright', 'COPYING', 'COPYING.LIB', 'COPYRIGHT', 'LICENSE', 'LICENCE']
      .map((name: string): string => join(treeOf(sourceStage(source)), name))
      .filter(existsSync)
      .map((path: string): string => `==== ${source.debian}: ${basename(path)} ====\n\n${readFileSync(path, 'utf8')}`),
  );
  return texts.join('\n');
}

/** The notices of the libc, which is part of every program. */
export const libcNotices: Stage = stage({
  owner: 'libc',
  step: 'package',
  inputs: LIBC_SOURCES,
  needs: Object.values(LIBC_SOURCES).map(sourceStage),
  brief: true,
  async run(folder: string): Promise<void> {
    writeFileSync(join(folder, 'COPYRIGHT'), noticesOf(Object.values(LIBC_SOURCES)));
  },
});

/** The port's folder in dist/programs, and its part of the manifest. */
export function packaged(port: Port, { keepNames }: PackageOptions): Stage {
  const tree = compiled(port);
  const programs = linked(port);
  const sources = [port, ...librariesOf(port)].map(({ source }: Port): Source => source);
  const allSources = [...sources, ...(port.programs ? Object.values(LIBC_SOURCES) : [])];
  const options = { port: { looseFunctionPointers: port.looseFunctionPointers, keepNames } };

  function addFile(folder: string, built: string): PortManifest['files'][string] {
    const bytes = readFileSync(join(tree.path, built));
    const asset = basename(built) + DATA_SUFFIX;
    copyFileSync(join(tree.path, built), join(folder, asset));
    return {
      asset,
      mode: bytes.toString('latin1', 0, 2) === '#!' ? 0o755 : 0o644,
      size: bytes.length,
    };
  }

  return stage({
    owner: port.name,
    step: 'package',
    inputs: [
      programs.key,
      INSTRUMENT_VERSION,
      options,
      port.twinned,
      port.programs,
      port.links,
      port.files,
      port.trees,
      ARCHIVE_FLAGS,
      ...(port.selectors ? [port.selectors] : []),
      ...(port.files || port.trees ? [DATA_SUFFIX] : []),
    ],
    needs: [tree, programs, ...allSources.map(sourceStage)],
    brief: true,
    async run(folder: string, log: Log): Promise<void> {
      const { instrument } = await import('../../src/instrument/instrument.ts');
      const unseen = new Set(port.twinned);
      const hasTwin = (name: string): boolean => unseen.delete(name);
      for (const asset of programsOf(port).map(programAsset)) {
        const program = instrument(readFileSync(join(programs.path, asset)), { ...options, hasTwin });
        if (!WebAssembly.validate(program)) throw new Error(`${asset} is not valid after src/instrument`);
        writeFileSync(join(folder, asset), program);
      }
      if (unseen.size > 0) throw new Error(`twinned names no function that can suspend: ${[...unseen]}`);
      const trees = mapValues(port.trees, (built: string): string => `${basename(built)}.tree${DATA_SUFFIX}`);
      for (const [path, built] of Object.entries(port.trees ?? {})) {
        const archive = `tar ${ARCHIVE_FLAGS} --hard-dereference -I 'gzip -9n' -cf "$ARCHIVE" *`;
        await log.shell([archive], join(tree.path, built), { ARCHIVE: join(folder, trees[path]) });
      }
      const manifest: PortManifest = {
        name: port.name,
        sources: Object.fromEntries(
          allSources.map((source: Source): [string, string] => [source.debian, versionOf(sourceStage(source))]),
        ),
        programs: mapValues(port.programs, programAsset),
        selectors: port.selectors,
        links: port.links ?? {},
        files: mapValues(port.files, (built: string): PortManifest['files'][string] => addFile(folder, built)),
        trees,
      };
      writeFileSync(join(folder, 'COPYRIGHT'), noticesOf(sources));
      writeFileSync(join(folder, 'port.json'), JSON.stringify(manifest));
    },
  });
}
