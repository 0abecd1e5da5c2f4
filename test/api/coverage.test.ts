import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type FileCoverage, file, Sandbox } from 'hermitsh';
import { addCoverage, toLcov } from 'hermitsh/testing';
import { memfs } from 'memfs';
import { expect, onTestFinished, test } from 'vitest';
import { onLinux } from '../support/oracle.ts';
import { inBothModes } from '../support/runtimes.ts';

/** Each command counts its own runs, with `t` and its line, so native bash says what the counts should be. */
const numbered = (text: string) =>
  text
    .split('\n')
    .map((line, at) => line.replace(/\bt\b/, `t ${at + 1}`))
    .join('\n');

const MAIN = numbered(`#!/bin/sh
# é, a comment
used() {
  t
}
function unused {
  t
}
inner() (
  t
)
used; used; inner
if t; then
  t \\
    continued
elif false; then
  t
else
  t
fi
for x in 1 2 3; do
  t | cat
done
cat > /dev/null <<END
a document
END
case $x in
  1) t ;;
  3)
    t
    ;;
esac
( t
  t ) &
wait
x=$(
  t
  y=$(
    if false; then
      t
    else
      t
    fi
  )
)
while read -r line; do
  t
done < <(
  t
  seq 2
)
{ t
} 2>&1 | cat
[[ -n a &&
  -z a ]] &&
  t
exit
t
late() {
  t
}
`);

function lineCounts({ statementMap, s }: FileCoverage) {
  const lines: Record<number, number> = {};
  for (const [id, { start }] of Object.entries(statementMap))
    lines[start.line] = Math.max(lines[start.line] ?? 0, s[id]);
  return lines;
}

const functionCounts = ({ fnMap, f }: FileCoverage) =>
  Object.entries(fnMap).map(([id, { name, loc }]) => `${name} ${loc.start.line}-${loc.end.line} ${f[id]}`);

inBothModes((create) => {
  test.each(['bash main', '. ./main', 'chmod +x main; ./main', 'bash < main'])(
    '%s counts as it runs natively',
    async (run) => {
      const script = `t() { echo $1 >&3; }; export -f t; exec 3>&1; ${run}`;
      const native = await onLinux({ script: script.replace(run, 'bash main'), files: { main: MAIN } });
      const ran = String(native.stdout).split('\n');
      const marked = [...MAIN.matchAll(/\bt (\d+)/g)].map(([, line]) => line);
      await using sandbox = await create({ coverage: true, files: { main: MAIN } });
      await sandbox.exec(script);
      const coverage = await sandbox.coverage();
      expect(Object.keys(coverage)).toEqual(['/home/user/main']);
      const lines = lineCounts(coverage['/home/user/main']);
      expect(lines).toEqual({
        ...Object.fromEntries(marked.map((line) => [line, ran.filter((each) => each === line).length])),
        ...{ 12: 1, 16: 0, 21: 1, 24: 1, 27: 1, 35: 1, 36: 1, 38: 1, 39: 1, 46: 3, 50: 1, 53: 1, 54: 1, 57: 1 },
      });
      expect(functionCounts(coverage['/home/user/main'])).toEqual([
        'used 3-5 2',
        'unused 6-8 0',
        'inner 9-11 1',
        'late 59-61 0',
      ]);
    },
  );

  test('counts add up over calls, sessions, shells and mounts, and a fork starts from none', async () => {
    const { fs } = memfs({ '/lib.sh': `f() {\n  x=$(<"$0")\n}\n${'#'.repeat(300_000)}\n:\n` });
    await using sandbox = await create({ coverage: true, mounts: { '/app': { fs } }, cwd: '/app' });
    const counts = async (of: Sandbox) => Object.values(await of.coverage()).map(({ s }) => s);
    await sandbox.exec('. lib.sh; f; zcat --help');
    const session = await sandbox.session('s');
    await session.exec('. lib.sh');
    expect(await counts(sandbox)).toEqual([{ 0: 1, 1: 2 }]);
    await session.exec('f; f');
    const shell = await sandbox.startShell();
    shell.write('. lib.sh; f; exit\r');
    await expect.poll(() => shell.running, { timeout: 60_000 }).toBe(false);
    expect(await counts(sandbox)).toEqual([{ 0: 4, 1: 3 }]);
    await using copy = await sandbox.fork();
    expect(await counts(copy)).toEqual([]);
  });
});

test('a script sees no difference', async () => {
  const main =
    'f() { echo $(echo $RANDOM $BASHPID $LINENO); }; f & f; wait; ls /proc/$$/fd; trap; set; set +o; date +%N';
  const run = async (coverage: boolean) => {
    await using sandbox = await Sandbox.create({ coverage, deterministic: { seed: 3 }, files: { main } });
    return await sandbox.exec('bash -x main');
  };
  expect(await run(true)).toEqual(await run(false));
});

test("addCoverage sums copies under the project's file, and toLcov writes that", async () => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'coverage-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const text = '#!/bin/sh\nf() {\n  :\n}\n[ "$1" ] || f\nexit\n:\n';
  mkdirSync(join(root, 'bin'));
  for (const name of ['a-twin', 'bin/tool']) writeFileSync(join(root, name), text);
  const total = {};
  for (const script of ['./tool; bash other', 'cp tool /tmp; /tmp/tool 1']) {
    await using sandbox = await Sandbox.create({
      coverage: true,
      files: { tool: file(text, { mode: 0o755 }), other: ':' },
    });
    await sandbox.exec(script);
    addCoverage(total, await sandbox.coverage(), { root });
  }
  expect(toLcov(total)).toBe(
    `SF:${root}/bin/tool\nFN:2,f\nFNDA:1,f\nFNF:1\nFNH:1\nDA:3,1\nDA:5,2\nDA:6,2\nDA:7,0\nLF:4\nLH:3\nend_of_record\n`,
  );
});

test('bad input is refused', async () => {
  await using sandbox = await Sandbox.create();
  await expect(sandbox.coverage()).rejects.toThrow('needs the option coverage');
  await expect(Sandbox.create({ coverage: 'yes' })).rejects.toThrow('option coverage');
  expect(() => toLcov(Promise.resolve({}))).toThrow('the coverage must be');
  expect(() => addCoverage({}, {}, { root: '/no/such' })).toThrow('/no/such');
});
