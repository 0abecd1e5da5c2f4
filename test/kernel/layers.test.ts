import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

const KERNEL = new URL('../../src/kernel/', import.meta.url);

/** From the bottom up. A file may import from its own layer and those below, and types count too. */
const LAYERS = [
  /^(allowance|clock|coverage|limits|random|state\/(credentials|saved)|timers|wait-queue)\.ts$/,
  /^files\//,
  /^events\//,
  /^locks\.ts$/,
  /^sockets\//,
  /^terminal\//,
  /^mounts\//,
  /^(process\/(?!launch\.ts)|(kernel|notices|sources)\.ts$)/,
  /^calls\//,
  /^(proc\/|process\/launch\.ts$|scratch\.ts$)/,
  /^state\//,
];
const layerOf = (file: string) => LAYERS.findIndex((layer) => layer.test(file));

const files = readdirSync(KERNEL, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
const read = (file: string) => readFileSync(new URL(file, KERNEL), 'utf8');
const importsOf = (file: string, text = read(file)) =>
  ts
    .preProcessFile(text)
    .importedFiles.map(({ fileName }) => posix.join(posix.dirname(file), fileName))
    .filter((imported) => files.includes(imported));

test('every file of the kernel has a layer', () => {
  expect(files.filter((file) => layerOf(file) < 0)).toEqual([]);
});

test('imports point down, so pipes, sockets, terminals, locks and mounts know nothing of processes', () => {
  expect(importsOf('calls/io.ts')).toContain('process/process.ts');
  const upwards = files.flatMap((file) =>
    importsOf(file)
      .filter((imported) => layerOf(imported) > layerOf(file))
      .map((imported) => `${file} imports ${imported}`),
  );
  expect(upwards).toEqual([]);
});

test('no file needs, in order to run, a file that needs it', () => {
  const needs = new Map(
    files.map((file) => [file, importsOf(file, ts.transpile(read(file), { module: ts.ModuleKind.ESNext }))]),
  );
  expect(needs.get('kernel.ts')).toContain('process/process.ts');
  const inCircles = files.filter((file) => {
    const reached = new Set(needs.get(file));
    for (const other of reached) for (const next of needs.get(other) ?? []) reached.add(next);
    return reached.has(file);
  });
  expect(inCircles).toEqual([]);
});
