import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installPackages } from '../wasm/driver/debian.ts';
import { figure, median, printTable, timeOnce } from './support/timing.ts';

/** Times the same tests of one script under native bats and under hermitsh, each from the start of its runner to the end. */

const ROOT = join(import.meta.dirname, '..');
const TESTS = 200;
const ROUNDS = 3;

interface Case {
  readonly version: string;
  readonly part: string;
  /** The exit code of the stub `publish`. After a failure the script sleeps for a second. */
  readonly publishes: number;
  readonly status: number;
  readonly output: string;
  readonly calls: number;
}

function caseNumbered(n: number, retries: boolean): Case {
  const good = { version: `1.${n}.3`, publishes: 0, status: 0, calls: 1 };
  const patch = { ...good, part: 'patch', output: `1.${n}.3 -> 1.${n}.4` };
  if (retries && n % 20 === 0)
    return { ...patch, publishes: 1, status: 1, calls: 2, output: `bump: cannot publish 1.${n}.4` };
  return [
    patch,
    { ...good, part: 'minor', output: `1.${n}.3 -> 1.${n + 1}.0` },
    { ...good, part: 'major', output: `1.${n}.3 -> 2.0.0` },
    { ...good, part: `part${n}`, status: 1, calls: 0, output: `bump: no such part: part${n}` },
    { ...patch, version: `v${n}`, status: 1, calls: 0, output: `bump: bad version: v${n}` },
  ][n % 5];
}

const batsTest = ({ version, part, publishes, status, output, calls }: Case, n: number): string => `@test "case ${n}" {
  echo version=${version} > project.conf
  PUBLISHES=${publishes} run bash "$BATS_TEST_DIRNAME/bump.sh" ${part}
  [ "$status" = ${status} ]
  [ "$output" = "${output}" ]
  mapfile made < calls
  [ \${#made[@]} = ${calls} ]
}`;

const BATS_SETUP = 'setup() { cd "$BATS_TEST_TMPDIR"; : > calls; PATH=$BATS_TEST_DIRNAME/stubs:$PATH; }';

const ownTests = (runner: string, cases: readonly Case[]): string => `import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from '${runner}';
import { addCoverage, createSandbox, stub } from 'hermitsh/testing';

const [script, coverage, total] = [readFileSync('bump.sh'), process.env.COVERAGE === '1', {}];
for (const [n, { version, part, publishes, status, output, calls }] of ${JSON.stringify(cases)}.entries())
  test('case ' + n, async () => {
    const publish = stub(publishes);
    const files = { 'bump.sh': script, 'project.conf': 'version=' + version + '\\n' };
    const sandbox = await createSandbox({ files, commands: { publish }, coverage });
    const { stdout, stderr, exitCode } = await sandbox.exec('bash bump.sh ' + part);
    assert.deepEqual([exitCode, stdout + stderr, publish.calls.length], [status, output + '\\n', calls]);
    if (coverage) assert.equal(Object.keys(addCoverage(total, await sandbox.coverage())).length, 1);
    await sandbox.dispose();
  });
`;

function writeProject(folder: string, cases: readonly Case[]): void {
  for (const name of ['stubs', 'node_modules']) mkdirSync(join(folder, name));
  symlinkSync(ROOT, join(folder, 'node_modules/hermitsh'));
  symlinkSync(join(ROOT, 'node_modules/vitest'), join(folder, 'node_modules/vitest'));
  copyFileSync(join(import.meta.dirname, 'support/bump.sh'), join(folder, 'bump.sh'));
  writeFileSync(join(folder, 'stubs/publish'), '#!/bin/sh\necho "$@" >> calls\nexit $PUBLISHES\n', { mode: 0o755 });
  writeFileSync(join(folder, 'bump.bats'), [BATS_SETUP, ...cases.map(batsTest), ''].join('\n'));
  writeFileSync(join(folder, 'node.mjs'), ownTests('node:test', cases));
  writeFileSync(join(folder, 'bump.test.mjs'), ownTests('vitest', cases));
}

const RUNNERS: Readonly<Record<string, string>> = {
  'bats, natively': 'bats bump.bats',
  'node:test': 'node node.mjs',
  'node:test with coverage': 'COVERAGE=1 node node.mjs',
  vitest: 'node node_modules/vitest/vitest.mjs run',
};

async function measure(retries: boolean): Promise<number[]> {
  const folder = mkdtempSync(join(tmpdir(), 'bats-'));
  writeProject(
    folder,
    Array.from({ length: TESTS }, (_, n): Case => caseNumbered(n, retries)),
  );
  const run = (command: string): void => {
    const { status, stdout, stderr } = spawnSync(command, { cwd: folder, shell: true, encoding: 'utf8' });
    if (status !== 0) throw new Error(`${command} failed:\n${stdout}${stderr}`);
  };
  const commands = Object.values(RUNNERS);
  const times = commands.map((): number[] => []);
  try {
    for (let round = 0; round < ROUNDS; round++)
      for (const [at, command] of commands.entries()) times[at].push(await timeOnce(() => run(command)));
  } finally {
    rmSync(folder, { recursive: true });
  }
  return times.map(median);
}

await installPackages(['bats']);
const columns = [await measure(false), await measure(true)];
printTable(
  [`${TESTS} tests, seconds`, 'No test sleeps', 'bats / this', 'Ten sleep for a second', 'bats / this'],
  Object.keys(RUNNERS).map((name: string, at: number): string[] => [
    name,
    ...columns.flatMap((times): string[] => [figure(times[at] / 1000), `${figure(times[0] / times[at])}x`]),
  ]),
);
console.log(`Coverage adds ${figure(100 * (columns[0][2] / columns[0][1] - 1))}%.`);
