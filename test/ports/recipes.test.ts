import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { filesIn } from '../../wasm/driver/cache.ts';
import { loadRecipe, RECIPE_NAMES } from '../../wasm/driver/recipes.ts';
import { trainingOf } from '../../wasm/driver/train.ts';

const patches = filesIn('wasm').filter((path) => path.endsWith('.patch'));

test('docs/ports.md lists every patch, and says which are for speed', () => {
  const page = readFileSync('docs/ports.md', 'utf8');
  const listed = [...page.matchAll(/^\| \[[^\]]+\]\(\.\.\/wasm\/(\S+\.patch)\) +\| (speed|) *\| \S/gm)];
  const isForSpeed = (path: string) => readFileSync(`wasm/${path}`, 'utf8').startsWith('Speed: ');
  const rows = patches.map((path) => `${path} ${isForSpeed(path) ? 'speed' : ''}`);
  expect(listed.map(([, path, kind]) => `${path} ${kind}`).sort()).toEqual(rows);
  expect(page).toContain(`${patches.filter(isForSpeed).length} of them for speed`);
});

test('each patch starts with its reason, and its recipe applies it', async () => {
  expect(patches.filter((path) => !/^\S.*\w/.test(readFileSync(`wasm/${path}`, 'utf8').split(/^--- /m)[0]))).toEqual(
    [],
  );
  for (const name of RECIPE_NAMES) {
    const beside = patches.filter((path) => path.startsWith(`ports/${name}/`)).map((path) => basename(path));
    const own = ((await loadRecipe(name)).patches ?? []).filter((path) => !path.startsWith('../'));
    expect(own, name).toEqual(beside);
  }
});

test('a training command that names no program of the recipe is refused, as is a program with none', async () => {
  const sed = await loadRecipe('sed');
  expect(trainingOf(sed, 'sed/sed')).toEqual(sed.training);
  const mistyped = { ...sed, training: [...(sed.training ?? []), ['sde', 'p']] };
  expect(() => trainingOf(mistyped, 'sed/sed')).toThrow('the training runs sde, which is not a program of sed');
  const more = { ...sed, programs: { ...sed.programs, '/usr/bin/other': 'other' } };
  expect(() => trainingOf(more, 'other')).toThrow('the training never runs other');
});
