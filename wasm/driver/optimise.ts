import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { contentOf, type Stage, stage } from './cache.ts';
import { compiled } from './compile.ts';
import { libcOf } from './libc.ts';
import { libcStages, link } from './link.ts';
import type { Log } from './log.ts';
import { PROFILE_EXPORTS } from './raw-profile.ts';
import { programsOf, type Recipe } from './recipe.ts';
import { MERGE_FLAGS, mergedBitcode, TARGET_FLAGS } from './toolchain.ts';

const SIMPLIFY = 'forceattrs,always-inline,function(lower-expect,simplifycfg,sroa,early-cse,simplifycfg)';

/** A call is dear in wasm, so busy ones are inlined generously. */
const TUNING = ['inline-enable-cost-benefit-analysis=false', 'hot-callsite-threshold=1000'];
/** What the training never ran may be busy for others, so it must be no slower than without a profile. */
const UNTRAINED_AS_USUAL = ['inline-cold-callsite-threshold=100', 'inlinecold-threshold=100', 'pgso=false'];
const UNTRAINED_COMPACT = [
  ...['inline', 'inlinehint', 'inline-cold-callsite', 'locally-hot-callsite'].map((name) => `${name}-threshold=0`),
  'unroll-threshold=0',
];

const TRAINER = ['train.ts', 'samples.ts', 'raw-profile.ts'].map((name: string): string =>
  contentOf(join(import.meta.dirname, name)),
);

/**
 * Nothing can replace a weak function any more, so it may be inlined. Static ones count as used: LLVM would otherwise
 * fold each into its only caller whatever its size, and so make functions too large for engines.
 */
function withLinkageForInlining(module: string): string {
  const statics = [...module.matchAll(/^define internal [^@]*(@[^(]+)\(/gm)].map(([, name]): string => `ptr ${name}`);
  const used = `@llvm.compiler.used = appending global [${statics.length} x ptr] [${statics}], section "llvm.metadata"`;
  return `${module.replace(/^(define|@\w+ =) weak /gm, '$1 weak_odr ')}\n${used}\n`;
}

/** Leaves the program and the busy parts of the libc in whole.bc. */
async function merge(recipe: Recipe, bitcode: string, folder: string, log: Log): Promise<void> {
  const parts = libcOf(recipe).bitcode.map(({ path }: Stage): string => join(path, 'object.o'));
  await log.run(
    ['wasm-ld-19', '-r', ...MERGE_FLAGS, bitcode, '--start-lib', ...parts, '--end-lib', '-o', 'all'],
    folder,
  );
  await log.run(['llvm-dis-19', mergedBitcode('all'), '-o', 'all.ll'], folder);
  const text = join(folder, 'all.ll');
  writeFileSync(text, withLinkageForInlining(readFileSync(text, 'utf8')));
  const small = (recipe.keptSmall ?? []).map((name: string): string => `-force-attribute=${name}:optsize`);
  await log.run(['opt-19', `-passes=${SIMPLIFY}`, ...small, text, '-o', 'whole.bc'], folder);
}

/** Adds to whole.bc how often the training takes each branch. */
async function annotate(recipe: Recipe, built: string, folder: string, log: Log): Promise<void> {
  const count = ['-passes=pgo-instr-gen,instrprof', '-disable-vp'];
  await log.run(['opt-19', ...count, 'whole.bc', '-o', 'counting.bc'], folder);
  await log.run(['llc-19', '-O0', '-filetype=obj', 'counting.bc', '-o', 'counting.o'], folder);
  const program = join(folder, 'counting.wasm');
  const exports = PROFILE_EXPORTS.map((name: string): string => `--export=${name}`);
  await link(recipe, join(folder, 'counting.o'), program, log, exports);
  const { train } = await import('./train.ts');
  writeFileSync(join(folder, 'raw'), train(recipe, built, readFileSync(program)));
  await log.run(['llvm-profdata-19', 'merge', 'raw', '-o', 'profile'], folder);
  const use = ['-passes=pgo-instr-use', '-disable-vp', '-pgo-test-profile-file=profile'];
  await log.run(['opt-19', ...use, 'whole.bc', '-o', 'whole.bc'], folder);
}

/** A relocatable object for each executable of a recipe that has `training`, at the same path as in its tree. */
export function optimised(recipe: Recipe): Stage {
  const tree = compiled(recipe);
  const options = [...TUNING, ...(recipe.compact ? UNTRAINED_COMPACT : UNTRAINED_AS_USUAL)];
  const flags = [...TARGET_FLAGS, '-w', '-O2', ...options.map((option: string): string => `-mllvm=-${option}`)];
  const libc = libcOf(recipe);
  const parts = libc.bitcode.map(({ key }: Stage): string => key);
  return stage({
    owner: recipe.name,
    step: 'optimise',
    inputs: [tree.key, parts, recipe.programs, recipe.training, recipe.keptSmall, TRAINER, SIMPLIFY, flags],
    needs: [tree, ...libcStages(recipe), ...libc.bitcode],
    async run(folder: string, log: Log): Promise<void> {
      const scratch = join(folder, 'scratch');
      for (const built of programsOf(recipe)) {
        const object = join(folder, built);
        for (const needed of [scratch, dirname(object)]) mkdirSync(needed, { recursive: true });
        await merge(recipe, mergedBitcode(join(tree.path, built)), scratch, log);
        await annotate(recipe, built, scratch, log);
        await log.run(['clang-19', ...flags, '-c', 'whole.bc', '-o', object], scratch);
        rmSync(scratch, { recursive: true });
      }
    },
  });
}
