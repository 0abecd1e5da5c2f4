import fc from 'fast-check';
import { describe, test } from 'vitest';
import { sh } from '../support/commands.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { expectSameAsLinux, failing } from '../support/oracle.ts';

const sample = <T>(arbitrary: fc.Arbitrary<T>, numRuns: number) => fc.sample(arbitrary, { seed: 1, numRuns });
const joined = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((chosen) => chosen.join(''));
const bytesOf = (latin1: string) => Buffer.from(latin1, 'latin1');

/** Several buffers long, with an é, a stray byte, an encoded surrogate and no final newline. */
const PIECES = [...'aAbz019  ,,\0-', '\xc3\xa9', '\xff', '\xed\xa0\x80'];
const text = bytesOf([...sample(joined(PIECES, 12), 3000), 'a,b '.repeat(3000), 'a,b,c'].join('\n'));

describe('the patches for speed change no result', () => {
  test('cut', () =>
    expectSameAsLinux({
      files: { text },
      script: sh`for list in 1 2 1,3 2- -2 3-4; do for more in '' -s -z --complement '-s --complement' --output-delimiter=:; do
        for delimiter in , ' ' '' $'\n'; do cut --delimiter="$delimiter" -f$list $more text | cksum; done
        cut -b$list \${more#-s} text | cksum; done; done; cut -d '' -s --complement -f1- text | cksum`,
    }));

  test('sort, and the programs that read lines as uniq does', () =>
    expectSameAsLinux({
      files: { text },
      script: sh`for flags in '' -r -u -f -d -i -fd -b -z -s\ -k2 -t,\ -k2,2 -k1.2,1.3f\ -k2n -R\ --random-source=text; do sort $flags text | cksum; done
        sort text >sorted; sort -c sorted; uniq -c sorted | cksum; uniq -z text | cksum; nl text | cksum; comm sorted <(sed 1~2d sorted) | cksum`,
    }));

  test('sort, when the start of a file says nothing of the rest', () =>
    expectSameAsLinux(
      sh`{ printf '%020000d\n' 1; seq 60000; } >uneven; for flags in '' -n -u -s\ -k1.2; do TMPDIR=/absent sort $flags uneven | cksum; done`,
    ));

  test('wc', () =>
    expectSameAsLinux({
      files: { text },
      script: sh`wc -lwmL text; for flags in '-d \n' '-d \0\200-\377' ', \t' 'z \177'; do tr $flags <text | wc -lwmL; done`,
    }));

  test('wc, counting only words', () => {
    const spaces = ['\u00a0', '\u1680', '\u2003', '\u2007', '\u2028', '\u2060', '\u3000'];
    const wide = [...spaces, ...'éя語あ©\u0085\u0378🌊'].map((character) => Buffer.from(character).toString('latin1'));
    const words = bytesOf(sample(joined([...PIECES, ...wide, '\xe2', '\x80', '\xf0', '\t'], 40), 2000).join('\n'));
    return expectSameAsLinux({
      files: { words },
      script: sh`wc -w words; wc words; POSIXLY_CORRECT=1 wc -w words; tr -d ' \n' <words | wc -w; split -l 100 words; wc -w x*`,
    });
  });

  test('ranges in regular expressions', () => {
    const atoms = [
      '[0-9]',
      '[a-z]',
      '[^a-z]',
      '[a-z0-9,]+',
      '[0-1é]',
      '[[:alpha:]0-9]',
      '.',
      'é',
      '([a-b]*)',
      '\\b',
      ' ?',
    ];
    const patterns = sample(joined(atoms, 3), 200).filter(Boolean);
    return expectSameAsLinux({
      files: { text: text.subarray(0, 3000) },
      stdin: `${patterns.join('\n')}\n`,
      script: sh`while IFS= read -r pattern; do sed -E "s/$pattern/<&>/g" text | cksum; grep -aoE "$pattern" text | cksum; done`,
    });
  });

  test("the text that grep -P's pattern needs", { timeout: FUZZ_TIMEOUT }, () => {
    const odd = String.raw`\. \\ \) \| . \d \w \b \K ^ $ ] } [ab] [^a] []a] [\]ab] [[:alpha:])|] \x61 \141 \pL \Qa|b\E (?i) (?x) (?#ab) (*ACCEPT) a{x} a{,2}`;
    const plain = fc.constantFrom(...'aabbAksé. ', 'ab', 'ab', 'ba', 'ks');
    const repeat = fc.constantFrom('', '', '', '', '', '', ...'? * + +? ++ ?? {0} {2} {0,1} {1,}'.split(' '));
    const { sequence } = fc.letrec<{ sequence: string; group: string }>((tie) => ({
      sequence: fc
        .array(
          fc.oneof(
            { maxDepth: 2, depthIdentifier: 'pattern' },
            { weight: 12, arbitrary: fc.tuple(plain, repeat).map((parts) => parts.join('')) },
            { weight: 3, arbitrary: fc.constantFrom('|', '(?<=ab)', '(?<!ab)', ...odd.split(' ')) },
            { weight: 3, arbitrary: tie('group') },
          ),
          { minLength: 1, maxLength: 4 },
        )
        .map((parts) => parts.join('')),
      group: fc
        .tuple(fc.constantFrom('(', '(?:', '(?=', '(?!', '(?>', '(?i:'), tie('sequence'), fc.constant(')'), repeat)
        .map((parts) => parts.join('')),
    }));
    const patterns = fc.sample(sequence, fuzzSettings(120));
    const lines = sample(joined([...'aaabbbABkKsé.É 1\\)|]}\u212a\u017f', 'ab', 'ks', 'a{x}', 'a{,2}'], 8), 600);
    return expectSameAsLinux({
      files: { lines: lines.join('\n') },
      stdin: `${patterns.join('\n')}\n`,
      script: sh`while IFS= read -r pattern; do for flags in -n -ni -vc -o -wc -xc -zc; do grep -P $flags -e "$pattern" lines; done | cksum
        { grep -cP -e "(?i)$pattern" lines; LC_ALL=C grep -cP -e "$pattern" lines; } | xargs; done`,
    });
  });

  test('groups, anchors and runs in regular expressions', { timeout: FUZZ_TIMEOUT }, () => {
    const atoms = [
      '.*',
      'a*',
      '[^,]*',
      '[a-z0-9]+',
      '[[:space:]]*',
      ' *',
      ',',
      'b?',
      'é',
      '.',
      '$',
      '^',
      '\\<',
      '\\w+',
    ];
    const piece = joined(atoms, 2).chain((inner) =>
      fc.constantFrom(inner, `(${inner})`, `(${inner}|,)`, `(${inner},)*`, `(${inner})?`),
    );
    const pattern = fc.array(piece, { minLength: 1, maxLength: 3 }).map((pieces) => `()${pieces.join('')}()()`);
    const { seed, numRuns } = fuzzSettings(60);
    const runs = ['aaaaaa', 'ab, b', '   ', 'zA 019', ',,', 'é', '\t', ...PIECES.slice(-3)];
    const lines = fc.sample(joined(runs, 9), { seed, numRuns: 40 }).map((line) => line.replaceAll('é', '\xc3\xa9'));
    return expectSameAsLinux({
      files: { text: bytesOf(lines.join('\n')) },
      errors: /Invalid preceding regular expression/,
      stdin: `${fc.sample(pattern, { seed, numRuns }).join('\n')}\n`,
      script: sh`while IFS= read -r pattern; do echo "$pattern"; bare=\${pattern//'()'}
        for flags in g Ig Mg; do sed -E "N; s/$pattern/<&|\2|\3>/$flags; s/\${bare:-a}/[&]/$flags" text | cksum; done
        LC_ALL=C sed -E "s/$pattern/<&|\2|\3>/g" text | cksum
        P=$pattern B=$bare awk '{ print gensub(ENVIRON["P"], "<&|\\2|\\3>", "g"), gsub(ENVIRON["B"], "-") }' text 2>&1 | cksum; done`,
    });
  });

  test('words that mix ASCII with other bytes', () =>
    expectSameAsLinux(sh`for s in '' 'a b' 'aé b' $'a\xffb\xc3' $'\x01a\x7f' $'é\x01 *'; do for IFS in ' ' '' é b; do
      printf '<%s>' $s "$s" x$s"y z"é\ $s \${#s} "\${s:1:2}" "\${s: -1}" \${s:-a b} "\${s/b/é c}" "$(cat <<<"a\$ $s")"; echo; done; done | od -c`));

  test('a pattern that bash has just matched', () =>
    expectSameAsLinux(sh`try() { [[ $1 =~ $2 ]]; echo $? "\${BASH_REMATCH[@]}"; }
      try ab '(a)b'; try Ab '(a)b'; shopt -s nocasematch; try Ab '(a)b'; try a '('; try a '('; try '' ''; try b ''
      try é '^.$'; LC_ALL=C; try é '^.$'; (try e '^.$'); try e '^.$'`));

  test('variables in arithmetic', () =>
    expectSameAsLinux(
      failing(
        /too great for base|recursion level/,
        sh`for v in 0 7 007 08 0x1f 2#11 -3 ' 4' '4 ' 1+2 1a 999999999999999999 9223372036854775808 99999999999999999999 v; do
      (a=(5 6); echo $((v * 2)) $((a[v > 0]++, v++, v)) \${a[@]}); done; n=1; f='n++ < 1022 ? f : n'; echo $((f)); n=0; echo $((f))`,
      ),
    ));

  test("each of jq's builtins, alone", () =>
    expectSameAsLinux(
      failing(
        /^jq: 1 compile error/,
        sh`jq -rn 'builtins | sort[] | split("/") | .[0] + ([range(.[1] | tonumber) | "."] | if . == [] then "" else "(\(join(";")))" end)' |
      while read -r call; do jq -n "if 0 then 0 else $call end" >/dev/null || echo "$call"; done
      echo '{"a":["x y"]}' | jq -c '.b = 1, .a[0] |= sub(" "; "-"), [..], (.c += 1), @base64, "\(.a)", (label $out | 1, break $out), -(1), 1 != 2'
      echo 'def twice: map(., .);' >.jq; jq -nc '[1] | twice'; echo 'def m: add;' >m.jq; jq -L. -n 'import "m" as m; [1, 2] | m::m'; jq -n nope`,
      ),
    ));

  test("gzip's checksum and awk's records", () =>
    expectSameAsLinux({
      files: { text },
      script: sh`for size in 0 8191 8192 8199 40001; do head -c $size text | gzip -n | tee packed | cksum; gzip -t packed; done
        LC_ALL=C awk '{n[$1]++} END {for (key in n) print key, n[key]; print NR}' text | cksum; LC_ALL=C awk -v RS=, 'END {print NR}' text`,
    }));

  test.each([false, true])('digests, with deterministic: %s', (deterministic) =>
    expectSameAsLinux(
      {
        files: { text },
        errors: /Is a directory|Bad file descriptor/,
        script: sh`for sum in md5sum sha{1,224,256,384,512}sum; do for size in 0 1 32768 32769; do head -c $size text | tee part | $sum; $sum part; done; $sum text . nope; done
          { read -r _; cksum -a sha256; } <text; sha1sum text | sha1sum -c; (ulimit -n 4; md5sum text); md5sum <&-`,
      },
      { deterministic },
    ),
  );
});
