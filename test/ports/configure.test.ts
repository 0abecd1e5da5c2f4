import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesIn } from '../../wasm/driver/cache.ts';
import { sourceTreeOf } from '../../wasm/driver/recipes.ts';
import { onLinux, onOurKernel } from '../support/oracle.ts';

const TOOLS =
  'basename cat chmod dirname expr gawk grep hostname install ln ls make mkdir mv rm rmdir sed sleep sort tr uname';

test("gzip's configure runs as it does natively, until it needs a C compiler", async () => {
  const tree = await sourceTreeOf('gzip');
  const names = ['configure', 'gzip.c', ...filesIn(join(tree, 'build-aux')).map((name) => `build-aux/${name}`)];
  const given = {
    files: Object.fromEntries(names.map((name) => [name, readFileSync(join(tree, name))])),
    script: `mkdir bin; for name in ${TOOLS}; do ln -s /usr/bin/$name bin; done; chmod +x build-aux/*
      PATH=$PWD/bin /bin/bash ./configure`,
  };
  const native = onLinux(given);
  expect(native.stderr).toContain('no acceptable C compiler found');
  expect(await onOurKernel(given)).toEqual(native);
});
