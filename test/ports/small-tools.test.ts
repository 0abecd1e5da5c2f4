import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { expectSameAsLinux, failing, onOurKernel } from '../support/oracle.ts';

const sh = String.raw;
const same = (scripts: Record<string, Parameters<typeof expectSameAsLinux>[0]>) =>
  test.each(Object.entries(scripts))('%s', (_, script) => expectSameAsLinux(script));

describe('dash', () => {
  const inDash = (script: string, errors?: RegExp) => ({
    script: 'dash s a "b c"; echo $?',
    files: { s: script },
    errors,
  });
  same({
    expansions: inDash(sh`x=a.b.c; echo ${'${x%.*} ${x##*.} ${#x} ${y:-"$@"}'} $((1 << 40)) $((-7 / 2)) ~ "a\tb"
      touch b.c a.c é.c; echo *.c [!a].c; IFS=.; set -- $x; echo $#; printf '%5.2f %x %b\n' 2.345 255 'a\101'`),
    'no bashisms': inDash('[[ a ]]; echo {a,b} $RANDOM; source s; a=(1)', /not found|Syntax/),
    processes: inDash(
      sh`trap 'echo bye' EXIT; trap 'echo usr' USR1; kill -USR1 $$; sleep 9 & kill $!; wait $! 2>/dev/null; echo $?
      seq 3 | while read n; do (exit $n); echo $?; done; cat <<-E | wc -c
$(seq 30000)
E
      exec 3>f; echo x >&3; cat f; nope; ./f; ./nope; exec echo last`,
      /Permission denied/,
    ),
    functions: inDash(sh`f() { local n=$1; [ $n = 0 ] && return 7; f $((n - 1)); }; f 500; echo $?
      while getopts ab: o -a -b x; do echo $o $OPTARG; done; type f cd ls; umask; set -eu; (false) || echo no; echo $nope`),
  });
});

describe('gawk -M', () => {
  same({
    integers: `gawk -M 'BEGIN { print 2^200 + 1, 3^100 % 1000007, and(2^70 - 1, 2^65), lshift(1, 90); printf "%x %d\\n", 2^80, -7^40 }'`,
    floats: `awk --bignum -v PREC=300 'BEGIN { printf "%.80f\\n", atan2(0, -1); printf "%.60g %.60g %.40e\\n", sqrt(2), log(3), exp(99)
      printf "%.50f %.50f %s\\n", sin(1), cos(1e9), -log(0); ROUNDMODE = "U"; PREC = "half"; printf "%.9f\\n", 1 / 3 }'`,
    'input, files and extensions': `echo '{ s += $1 } END { print s, NR, ord("a"), ARGV[0], length(PROCINFO["mpfr_version"]) }' >p
      printf '99999999999999999999\\n1\\n' | gawk -l ordchr -f p -M`,
    'large products': `gawk -M 'BEGIN { x = 7^300000; print x * (x + 1) / x }' | cksum`,
    'seeded numbers': `gawk -M 'BEGIN { srand(5); print rand(), rand() }'`,
    errors: failing(/division by zero/, `gawk -M 'BEGIN { x = 0; print 1 / x }'`),
  });

  test('arithmetic of any size', () => {
    const number = fc.stringMatching(/^-?[1-9][0-9]{0,90}(\.[0-9]{1,30})?$/);
    const pairs = fc.sample(fc.tuple(number, number), { seed: 1, numRuns: 300 });
    return expectSameAsLinux({
      script: `gawk -M -v PREC=200 -v OFMT=%.50g '{ print $1 + $2, $1 * $2, $1 / $2, $1 % $2, int($1), $1 < $2 }'`,
      stdin: pairs.map((pair) => `${pair.join(' ')}\n`).join(''),
    });
  });
});

describe('strings', () => {
  test('any bytes, in each encoding', () =>
    expectSameAsLinux({
      script: `cat >f; for o in '' '-n 2 -tx' '-w -f -s,' '-eS -to' '-el -1' '-eB -n1 -td' '-Ue' '-Ux -3'; do strings $o f; done; strings <f`,
      stdin: Buffer.concat(
        fc.sample(
          fc.oneof(
            fc.uint8Array(),
            fc.string().map((text) => Buffer.from(`${text}é\0`)),
          ),
          { seed: 1, numRuns: 400 },
        ),
      ),
    }));
  same({ errors: failing(/directory|invalid/, 'strings nope . /dev/null; echo $?; strings -n 0 /dev/null; echo $?') });

  test('refuses to read sections', async () => {
    const { stderr, exitCode } = await onOurKernel({ script: 'strings -d /etc/passwd' });
    expect([stderr, exitCode]).toEqual([expect.stringContaining('-d is not supported'), 1]);
  });
});

same({
  envsubst: failing(
    /too many/,
    `export A=é B='$A'; t='$A \${B} $C \${A:-x} $ $1'; envsubst <<<"$t"; envsubst '$B' <<<"$t"; envsubst -v "$t"; envsubst a b`,
  ),
  time: `t() { /usr/bin/time "$@" 2>&1; echo $?; }; t -f '%C %x' sh -c 'exit 3'; t -f '' sh -c 'kill $$'; t -f %x nope
    t -p true | tr 0-9 0; t -v true | cut -d: -f1; t -o log -f %e sleep .3; awk '{ print ($1 >= .3) }' log`,
  uuidgen: `uuidgen --sha1 -n @dns -N example.com; uuidgen --md5 -n @url -N x; uuidgen --md5 2>/dev/null; echo $?
    for kind in r t; do for i in {1..20}; do uuidgen -$kind; done | sort -u | cut -c15 | uniq -c; done`,
  logger: `l() { logger --no-act -s -u /dev/null --socket-errors=off "$@" 2>&1; }; l --rfc5424=notime,nohost -t tag -p local3.warn --id=7 a b
    seq 2 | l --rfc5424=notime,nohost -t t; l -p nope x; logger -u nope --socket-errors=on x; echo $?`,
  'run-parts': failing(
    /return code/,
    `mkdir d; for n in 20-b 10-a x.sh 30-c; do printf '#!/bin/sh\\necho %s "$@"; [ %s != 20-b ]\\n' $n $n >d/$n; done; chmod +x d/[12x]*
    for o in --list --test '-a 1' '--reverse --exit-on-error' --regex=sh$ --report; do run-parts $o d; echo $?; done`,
  ),
  killall: `cp /usr/bin/sleep nap$$; ./nap$$ 9 & a=$!; ./nap$$ 9 & b=$!; until [ "$(pgrep -cx nap$$)" = 2 ]; do :; done
    killall -0 -r "^nap$$\\$"; echo $?; killall -o 1h nap$$ 2>/dev/null; echo $?
    { killall -USR1 nap$$; wait $a; echo $?; wait $b; echo $?; } 2>/dev/null; killall nope; echo $?; killall -l`,
  savelog: `for n in 1 2 3 4; do echo $n >log; savelog -q -t -c 3 -m 640 log; done; ls; zcat -f log.*; stat -c %a log`,
  'add-shell': `mkdir etc; echo /bin/sh >etc/shells; export DPKG_ROOT=$PWD
    /usr/sbin/add-shell /opt/fish /opt/fish /opt/zsh; /usr/sbin/remove-shell /opt/zsh; cat etc/shells`,
});
