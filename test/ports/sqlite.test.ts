import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import sqlite from '@hermitsh/sqlite';
import fc from 'fast-check';
import { Sandbox } from 'hermitsh';
import { afterAll, describe, expect, test } from 'vitest';
import { expectAsRecorded, expectSameAsLinux, failing, recordedCases } from '../support/oracle.ts';

const options = { programs: { sqlite } };
const folder = mkdtempSync(join(tmpdir(), 'sqlite-'));
afterAll(() => rmSync(folder, { recursive: true }));

const native = (...args) => execFileSync('/usr/bin/sqlite3', args, { cwd: folder, encoding: 'utf8' });
const series = (count) => `select value, hex(randomblob(40)) from generate_series(1, ${count})`;

/** `open A` starts a sqlite3 on t.db, and `on A SQL` returns when that one has run the SQL. */
const CONNECTIONS = `
  open() { mkfifo $1.in $1.out; sqlite3 t.db <$1.in >$1.out 2>&1 & eval "pid_$1=$!; exec {in_$1}>$1.in {out_$1}<$1.out"; }
  on() {
    local -n in=in_$1 out=out_$1
    printf '%s\\n.print done\\n' "$2" >&$in
    while read -r -u $out line && [ "$line" != done ]; do echo "$1: $line"; done
  }
  trap 'kill $(jobs -p)' EXIT`;

test.each(recordedCases('languages').filter(({ id }) => id.startsWith('sqlite')))('recorded: $id', (recorded) =>
  expectAsRecorded(recorded, options),
);

test.each([
  failing(
    /not a database/,
    `sqlite3 --version; sqlite3 :memory: 'select nope'; echo $?; echo junkjunkjunkjunkjunk > j; sqlite3 j .tables`,
  ),
  `printf 'a,b\\n1,"x, é"\\n' > d.csv; for m in box json csv markdown; do sqlite3 -$m :memory: '.import --csv d.csv t' 'select * from t'; done`,
  `sqlite3 t.db "create table t(a primary key, b); insert into t values (1, x'00ff'), (2, 1.5e300)"; sqlite3 t.db .dump .schema`,
  `sqlite3 :memory: "select 0.1 + 0.2, 1 / 3.0, 9223372036854775807 + 1, sqrt(2), printf('%.3f %,d', pi(), 1234567), date('2024-02-28', '+2 days')"`,
  `sqlite3 :memory: "create virtual table f using fts5(x); insert into f values ('the quick fox'); select highlight(f, 0, '[', ']'), '{\\"a\\":[1]}' ->> '$.a[0]' from f('quick')"`,
  `sqlite3 :memory: 'create table t(a); insert into t values (1), (2); delete from t order by a limit 1; select * from t' '.once |tr 0-9 a-j' 'select 123'`,
  `mkdir d; seq 999 > d/f; sqlite3 a.sqlar -Ac d; rm -r d; sqlite3 a.sqlar -Ax; cksum d/f`,
  failing(/readonly/, `sqlite3 t.db 'create table t(a)'; chmod 444 t.db; sqlite3 t.db 'insert into t values (1)'`),
  `sqlite3 :memory: 'pragma cache_size = 10; pragma temp_store = file; select sum(value) from (${series(30000)} order by 2)'`,
])('as native: %s', (script) => expectSameAsLinux(script, options));

describe.each(['delete', 'wal'])('journal_mode = %s', (mode) => {
  const setUp = `sqlite3 t.db 'pragma journal_mode = ${mode}; create table t(a, b)'`;

  test('processes lock each other out as they do natively', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(
          fc.tuple(
            fc.constantFrom('A', 'B', 'C'),
            fc.constantFrom(
              ...['begin', 'begin immediate', 'begin exclusive', 'commit', 'commit', 'rollback'],
              ...['select count(*), sum(a) from t', 'select count(*) from t', 'delete from t where a % 3 = 0'],
              ...[`insert into t ${series(1)}`, `insert into t ${series(300)}`, 'update t set a = a + 1'],
              ...['passive', 'restart', 'truncate'].map((kind) => `pragma wal_checkpoint(${kind})`),
            ),
          ),
          { minLength: 40, maxLength: 60 },
        ),
        (steps) =>
          expectSameAsLinux(
            `${CONNECTIONS}\n${setUp}; open A; open B; open C\n${steps.map(([who, sql]) => `on ${who} '${sql};'`).join('\n')}`,
            options,
          ),
      ),
      { seed: 1, numRuns: 5, endOnFailure: true },
    ));

  test('writers that race lose nothing', () =>
    expectSameAsLinux(
      `${setUp}; sqlite3 t.db 'insert into t values (0, 0)'
      for writer in 1 2 3 4; do
        for i in {1..40}; do
          echo 'begin immediate; update t set a = a + 1 where rowid = 1; insert into t select 0, randomblob(9000); commit;'
          echo 'select 1 from t where rowid = 1 and a + 1 != (select count(*) from t);'
        done | sqlite3 -cmd '.timeout 50000' -cmd 'pragma wal_autocheckpoint = 50' t.db &
      done
      wait; sqlite3 t.db 'select sum(a), count(*) from t' 'pragma integrity_check'`,
      options,
    ));

  test('a killed writer leaves what it committed, and no lock', () =>
    expectSameAsLinux(
      `${CONNECTIONS}\n${setUp}; open A; open B; on B 'select count(*) from t;'
      on A 'pragma cache_size = 5; insert into t ${series(9)}; begin; insert into t ${series(3000)};'
      { kill -9 $pid_A; wait $pid_A; } 2>/dev/null
      on B 'insert into t values (1, 1); select count(*) from t; pragma integrity_check;'`,
      options,
    ));

  test('databases pass between native sqlite3 and ours, with any log that is not yet checkpointed', async () => {
    const files = mode === 'wal' ? ['wal.db', 'wal.db-wal'] : ['delete.db'];
    const keepLog = [files[0], '.dbconfig no_ckpt_on_close on'];
    const check = ['pragma integrity_check', 'pragma journal_mode', '.sha3sum'];
    native(...keepLog, `pragma journal_mode = ${mode}; create table t as ${series(2000)}`);
    await using sandbox = await Sandbox.create(options);
    const ours = async (...args) => (await sandbox.exec('sqlite3', { args })).stdout;
    for (const name of files) await sandbox.fs.writeFile(name, readFileSync(join(folder, name)));
    expect(await ours(...keepLog, ...check)).toBe(native(...keepLog, ...check));

    await ours(...keepLog, `create index i on t(value); insert into t ${series(500)}`);
    for (const name of files) writeFileSync(join(folder, name), await sandbox.fs.readFile(name));
    expect(native(files[0], ...check)).toBe(await ours(files[0], ...check));
    expect(native(files[0], 'select count(*) from t')).toBe('2500\n');
  });
});

test('a log that outgrows one region of the index is shared whole', () =>
  expectSameAsLinux(
    `${CONNECTIONS}\nsqlite3 t.db 'pragma page_size = 512; pragma journal_mode = wal; create table t(a, b)'; open A; open B
    on B 'select count(*) from t;'; on A 'pragma wal_autocheckpoint = 0; insert into t ${series(50000)};'
    on B 'select count(*) from t; pragma integrity_check; pragma wal_checkpoint;'`,
    options,
  ));
