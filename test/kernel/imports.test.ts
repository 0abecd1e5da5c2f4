import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { portedImports, posixBindings, wasiBindings } from '../../src/abi/ported/imports.ts';
import { EXTENSION_MODULE, WASI_MODULE } from '../../src/instrument/contract.ts';
import { filesIn } from '../../wasm/driver/cache.ts';

// An import that the kernel lacks still links, and fails with ENOSYS. So only these tests would show a misspelt one.

/** src/instrument replaces these with inline code. */
const INLINED = ['setjmp', 'longjmp', 'thread_locals_image', 'thread_locals_size'];
const bound = (module: string) => Object.keys(portedImports[module]);

/** Each import that a header declares, with its number of parameters. */
function declared(header: string, macro: string) {
  const text = readFileSync(`wasm/libc/include/${header}`, 'utf8');
  const declarations = [...text.matchAll(new RegExp(`^${macro}\\((\\w+)\\)\\(([^)]*)\\)`, 'gm'))];
  expect(declarations).toHaveLength(text.split(`\n${macro}(`).length - 1);
  return declarations.map(([, name, list]) => ({ name, parameters: list === 'void' ? 0 : list.split(',').length }));
}

const programs = ['dist/programs', 'packages'].flatMap((folder) =>
  filesIn(folder)
    .filter((name) => name.endsWith('.wasm') && !name.includes('node_modules'))
    .map((name) => `${folder}/${name}`),
);
const imported = programs.flatMap((path) =>
  WebAssembly.Module.imports(new WebAssembly.Module(readFileSync(path))).map((entry) => ({ ...entry, path })),
);

test.each([
  ['hermitsh-imports.h', 'HERMITSH_IMPORT', EXTENSION_MODULE, posixBindings],
  ['kernel.h', 'WASI_IMPORT', WASI_MODULE, wasiBindings],
])('each import in %s has a binding that takes its parameters', (header, macro, module, bindings) => {
  const imports = declared(header, macro).filter(({ name }) => !INLINED.includes(name));
  expect(bound(module)).toEqual(expect.arrayContaining(imports.map(({ name }) => name)));
  // A binding's first parameter is the guest.
  const differing = imports.filter(
    ({ name, parameters }) => bindings[name] && bindings[name].length - 1 !== parameters,
  );
  expect(differing).toEqual([]);
});

test('each import of a built program has a binding, those that patches declare too', () => {
  expect(programs).toContain('dist/programs/bash/bash.wasm');
  expect(imported.filter(({ module, name }) => !bound(module).includes(name))).toEqual([]);
});

test('each binding is declared by the libc, or imported by a program', () => {
  const known = [...declared('hermitsh-imports.h', 'HERMITSH_IMPORT'), ...imported].map(({ name }) => name);
  expect(bound(EXTENSION_MODULE).filter((name) => !known.includes(name))).toEqual([]);
});
