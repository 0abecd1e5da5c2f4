import { dirname } from 'node:path';
import node from '@hermitsh/node';
import python from '@hermitsh/python';
import sqlite from '@hermitsh/sqlite';
import { expect, test } from 'vitest';
import { sh } from '../support/commands.ts';
import { expectSameAsLinux, onLinux, onOurKernel } from '../support/oracle.ts';

// `long` and `size_t` have 32 bits in wasm. Each script gets a number just past 2^31, and then one just past 2^32.

const SPARSE = sh`printf 'head\n' >big; truncate -s $N big; printf 'tail\n' >>big; touch -d @0 big; seq 9 >small`;

const SCRIPTS = {
  sizes: sh`wc -c big small; wc -c <big; stat -c %s big; ls -go big; du -b big; find big -size +$((N - 1))c -printf '%s\n'; tree -s --noreport -P big
    { dd bs=1 skip=$N count=1 status=none; wc -c; } <big; awk -l filefuncs 'BEGIN { stat("big", s); print s["size"] }'`,
  offsets: sh`tail -c +$((N + 1)) big; tail -c 5 big; od -A d -c -j $N big; xxd -s $N big; xxd -s -5 -d big; hexdump -C -s $N big
    cmp -i $N:0 big small; echo ab | xxd -o $N; printf '%x: 6869\n' $N | xxd -r - made; stat -c %s made; tail -c 2 made
    dd if=small of=big bs=1 seek=$N conv=notrunc status=none; tail -c 18 big; truncate -s -1 big; stat -c %s big; split -n $N/$N big | wc -c`,
  lengths: sh`for c in 'head -c' 'head -n' 'tail -c' 'tail -n' 'xxd -l' 'hexdump -n' 'od -N' 'grep . -m' 'grep 5 -C' 'shuf -i 7-7 -n' 'uniq -w' 'uniq -s'; do
      [[ $c = shuf* ]] && $c $N || $c $N small; done; cut -c $N small; cut -c -$N small; head -c -$N big; cmp -n $N small small; split -b $N small; ls x*; sort -S \${N}b small`,
  copies: sh`cp big copy; tar Scf t big; TZ=UTC tar tvf t | cut -d' ' -f3-; rm big; tar xf t; stat -c %s big copy; tail -c 5 big copy`,
  'numbers of lines': sh`sed -n "\${N}p; 1,\${N}="  small; sed -n "0~\${N}p" small; sed s/./x/$N small; nl -v $N small; grep -zanb tail big
    awk "NR == 1 { NR = FNR = $N } END { print NR, FNR }" small`,
  numbers: sh`echo $((N * 2)) {$N..$N}; printf '%d %x\n' $N $N; expr $N + 1; seq $N $N; numfmt --to=iec $N; date -ud @$N; echo "$N * 2" | bc
    jq -n "$N + 1, $N % 1000, ($N | todate)"; seq 999 >random; for r in '' -r; do shuf $r -n 3 -i $N-$((N * 3)) --random-source=random; done
    awk "BEGIN { srand($N); print rand(), srand(), $N + 1; printf \"%d %x\\n\", $N, $N; a[$N]; for (k in a) print k }"; od -t dL small; od -l small`,
  python: sh`python3 -c "import os; f = open('big', 'rb'); print(f.seek($N), f.read(), f.tell(), os.stat('big').st_size, os.pread(f.fileno(), 2, $N))"`,
  node: sh`node -e "const fd = fs.openSync('big', 'r+'), b = Buffer.alloc(4); fs.writeSync(fd, 'T', $N); fs.readSync(fd, b, 0, 4, $N)
    fs.ftruncateSync(fd, $N + 1); console.log(String(b), String(fs.statSync('big').size))"`,
  sqlite: sh`sqlite3 :memory: "select $N + 1, datetime($N, 'unixepoch')"`,
};

test('jq passes a number of any length through unchanged', () =>
  expectSameAsLinux(
    sh`echo '{"id":12345678901234567890,"a":[1.000000000000000000001,100000000000000000001]}' | jq -c '., .id, (.a | sort)'`,
  ));

const cases = Object.entries(SCRIPTS).flatMap(([name, script]) => [31, 32].map((bits) => ({ name, script, bits })));

test.each(cases)('$name, past 2^$bits', async ({ script, bits }) => {
  const given = { script: `N=${2 ** bits + 2}; ${SPARSE}; ${script}` };
  const native = onLinux({ script: `PATH+=:${dirname(process.execPath)}; ${given.script}` });
  expect(native).toMatchObject({ stderr: '', exitCode: 0 });
  expect(await onOurKernel(given, { programs: { node, python, sqlite } })).toEqual(native);
});
