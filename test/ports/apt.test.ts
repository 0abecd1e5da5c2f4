import { readFileSync } from 'node:fs';
import node from '@hermitsh/node';
import python from '@hermitsh/python';
import sqlite from '@hermitsh/sqlite';
import { expect, test } from 'vitest';
import { SEPARATE_PACKAGES } from '../../src/programs/hints.ts';
import { loadRecipe } from '../../wasm/driver/recipes.ts';
import { expectSameAsLinux, onOurKernel } from '../support/oracle.ts';

const run = (script: string, programs = {}) => onOurKernel({ script }, { programs });

test('questions have the answers that they have on Debian', () =>
  expectSameAsLinux(`dpkg -s sed | grep -E '^(Package|Status)'; dpkg -s nope 2>&1; echo $?; dpkg -l 'nope*'; echo $?
    dpkg -l sed 'gre[p]' | awk '$1 == "ii" { print $2 }'
    for c in 'install -s nope' 'install -s sed nope' 'remove -s nope' 'install -s sed=0nope' nope '--nope install'; do
      apt-get -qq $c 2>&1 | grep ^E; echo \${PIPESTATUS[0]}
    done`));

test('installing what the sandbox has succeeds, with its true version', async () => {
  const { sources } = JSON.parse(readFileSync('dist/programs/jq/port.json', 'utf8'));
  const script =
    'apt-get update -qq && apt -o Dpkg::Use-Pty=0 install -y --no-install-recommends curl jq && apt-get clean';
  expect(await run(script)).toEqual({
    stdout: expect.stringContaining(`jq is already the newest version (${sources.jq}).\n0 upgraded, 0 newly installed`),
    stderr: '',
    exitCode: 0,
  });
});

test('a package that is here in part says so, and none can be removed', async () => {
  expect(await run('apt-get install -yqq binutils && apt-get -qq remove sed')).toEqual({
    stdout: '',
    stderr: expect.stringMatching(/^N: Of binutils, this sandbox has only: strings\nE: sed .* cannot be removed\n$/),
    exitCode: 100,
  });
});

test.each(['apt-get install -y python3', 'dpkg -s python3', 'dash -c python3'])(
  '%s names the npm package',
  async (script) => {
    expect(await run(script)).toMatchObject({
      stderr: expect.stringContaining('@hermitsh/python'),
      exitCode: expect.toSatisfy(Boolean),
    });
    expect(await run(script, { python })).toMatchObject({ stderr: '', exitCode: 0 });
  },
);

test('every offered package is installed with all its commands, or says where it is', async () => {
  const script = `. /usr/share/hermitsh/packages.sh; PATH+=:/usr/sbin
    for name in "\${!OFFERED[@]}"; do
      if describe $name; then hash cat $part; else [[ $(hint 2>&1) ]] || echo $name; fi
    done`;
  expect(await run(script, { node, python, sqlite })).toEqual({ stdout: '', stderr: '', exitCode: 0 });
});

test("a package's name is only text", async () => {
  const { stdout, stderr } = await run(`apt-get -qq install '$(touch a)' 'x[$(touch b)]' @ '*' ''; ls`);
  expect([stdout, stderr.match(/^E: Unable to locate package/gm)?.length]).toEqual(['', 5]);
});
test.each(Object.keys(SEPARATE_PACKAGES))('each command of @hermitsh/%s has a hint', async (name) => {
  const { programs, links, files } = await loadRecipe(name);
  const commands = Object.keys({ ...programs, ...links, ...files }).flatMap(
    (path) => /bin\/(.*)/.exec(path)?.[1] ?? [],
  );
  const { stderr } = await run(commands.join('; '));
  expect(stderr.split(`npm package @hermitsh/${name},`)).toHaveLength(commands.length + 1);
  expect(SEPARATE_PACKAGES[name].toSorted()).toEqual(commands.sort());
});
