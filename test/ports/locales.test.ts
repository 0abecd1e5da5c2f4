import { readFileSync } from 'node:fs';
import python from '@hermitsh/python';
import fc from 'fast-check';
import type { SandboxOptions } from 'hermitsh';
import { describe, expect, test } from 'vitest';
import { sh } from '../support/commands.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { NATIVE_LOCALES, type Script } from '../support/native.ts';
import { onLinux, onOurKernel } from '../support/oracle.ts';

async function expectSameInEnglish(given: Script, options?: SandboxOptions) {
  const script = { ...given, env: { LANG: 'en_US.UTF-8', TZ: 'UTC', ...NATIVE_LOCALES } };
  const native = onLinux(script);
  // Its locale program warns of how the oracle finds en_US.
  native.stderr = native.stderr.replace(/^warning: The LOCPATH.*\n/gm, '');
  expect(native.stdout).not.toBe('');
  expect(native.stderr).not.toMatch(/command not found|syntax error/);
  expect(await onOurKernel(script, options)).toEqual(native);
}

const sample = <T>(arbitrary: fc.Arbitrary<T>, quickRuns: number) => fc.sample(arbitrary, fuzzSettings(quickRuns));
const lines = (items: string[]) => `${items.join('\n')}\n`;

/** Among them are letters that collate as one with the next (l·, и and a breve) or as two (ß, æ). */
const LETTERS = [...'aAbBeEéÉèlL·zZßæñØяЯий\u0306\u0301語あ😀', ...'019 _-.,#~'];
const word = fc
  .array(fc.oneof({ arbitrary: fc.constantFrom(...LETTERS), weight: 9 }, fc.string({ unit: 'binary', maxLength: 1 })), {
    minLength: 1,
    maxLength: 5,
  })
  .map((letters) => letters.join('').replace(/[\0\n/]/g, '+') || '+');
const words = lines(sample(word, 300));

const BOUNDS = [...'aAbezZéÉñяЯ09_'];
const bracket = fc
  .tuple(
    fc.constantFrom('', '', '^'),
    fc.array(
      fc.oneof(
        fc.tuple(fc.constantFrom(...BOUNDS), fc.constantFrom(...BOUNDS)).map((ends) => ends.join('-')),
        fc.constantFrom('a-z', 'A-Z', '0-9', 'é', '[=e=]', '[=L=]', '[=и=]', '[.a.]', '[.a.]-f', '[:upper:]'),
      ),
      { minLength: 1, maxLength: 2 },
    ),
  )
  .map(([negation, parts]) => `[${negation}${parts.join('')}]`);

describe('en_US.UTF-8 is as on Debian', { timeout: FUZZ_TIMEOUT }, () => {
  test('sort, and what needs sorted input', () =>
    expectSameInEnglish({
      files: { words, stray: Buffer.from('b\xff\na\xc3\nA\0b\n\xe9\na\0B\n', 'latin1') },
      script: sh`sort words; sort stray; for flags in -r -u -f -d -fu -b -s\ -k1.2 -t,\ -k2 -V -R\ --random-source=words; do sort $flags words | cksum; done
        sort words >all; sort -c all; LC_ALL=C sort words | sort -c; sed 1~3d all >some; comm all some | cksum; uniq -ci all | cksum
        join -t '' all some | cksum; sort -k1b,1 words >keyed; join keyed keyed | cksum; ptx some | cksum
        split -l 30 all; (ulimit -n 7; sort -m x?? | cmp - all); echo b A | sort --debug -k2`,
    }));

  // Names that collate as equal stay in the folder's order, which differs, so `sort -u` drops those.
  test('the order of names', () =>
    expectSameInEnglish({
      stdin: words,
      script: sh`mkdir d e; cd d; sed s/^/x/ | sort -u | xargs -d '\n' touch; touch .b .A B.a a.B; printf '%s\n' *
        for flags in -A -r -X -v -C; do ls $flags | cksum; done; diff . ../e | cksum; tree | cksum; compgen -G 'x[a-c]*' | sort | cksum`,
    }));

  test('comparisons', () =>
    expectSameInEnglish({
      stdin: words,
      script: sh`while IFS= read -r a && IFS= read -r b; do [[ $a < $b ]]; echo -n $?; [ "$a" \< "$b" ]; echo -n $?
        expr "x$a" \< "x$b"; A=x$a B=x$b awk --posix 'BEGIN { print (ENVIRON["A"] < ENVIRON["B"]) }'; done`,
    }));

  test('brackets in regular expressions', () =>
    expectSameInEnglish({
      files: { words: `${words}l·l\nL·\n` },
      stdin: lines(sample(bracket, 40)),
      script: sh`while IFS= read -r set; do echo "$set"; grep -ao "$set" words | cksum; grep -aci "^$set*$" words
        sed -E "s/($set+)(.?)/<\1|\2>/g; s/$set*$/!/" words | cksum; S=$set awk '{ n += gsub(ENVIRON["S"], "") } END { print n }' words
        for s in b B é Z l· ²; do [[ $s =~ ^$set$ ]]; echo -n $?; expr $s : "$set"; done; done 2>&1`,
    }));

  test('brackets in globs', () =>
    expectSameInEnglish({
      stdin: lines(sample(bracket, 40)),
      script: sh`touch a A b B e E é É è f l L z Z ñ я Я и й 5 ² _; while IFS= read -r set; do
        shopt -s globasciiranges; echo $set; shopt -u globasciiranges; echo $set
        echo $(find . -name "$set" | sort) / $(ls -I "$set"); done`,
    }));

  test('grouped digits', () => {
    const format = fc.stringMatching(/^%'[-+ 0#]{0,2}([12][0-9])?(\.[0-9]{1,2})?[diuxofgeG]$/);
    const number = fc.stringMatching(/^-?[1-9][0-9]{0,14}$/);
    return expectSameInEnglish({
      stdin: lines(sample(fc.tuple(format, number), 500).map((pair) => pair.join(';'))),
      script: sh`cat >f; while IFS=';' read -r f n; do printf "$f|\n" $n; done <f; awk -F';' '{ printf $1 "|\n", $2 }' f
        env printf "%'d %'.2f %'f %'.0f\n" 0 999.999 .5 1e30; numfmt --grouping 1234567; seq -f "%'g" 999 1001; truncate -s 1234567 big
        ls -s --block-size="'1" /dev/null; du --apparent-size -B "'1" big; printf '%s\n' 1,200 900 1,1 | sort -n; LC_NUMERIC=C printf "%'d\n" 1234`,
    });
  });

  test('dates', () =>
    expectSameInEnglish({
      script: sh`for time in 0 1700000000 951825600; do date -d @$time; for f in c x X r p Ec Ex EX Ob ^c 30x; do date -d @$time +%$f
        printf "%(%$f)T\n" $time; awk "BEGIN { print strftime(\"%$f\", $time) }"; jq -rn "$time | strftime(\"%$f\")"; done; done
        jq -nc '"11/14/2023 10:13:20 PM" | strptime("%x %X")'; touch -d @0 f; ls -go f; ls -go --time-style=posix-iso f
        pr f - <<<a | head -n3; echo >g; touch -d @9 g; diff -c f g; LC_TIME=C date -d @0`,
    }));

  test('answers to a question', () =>
    expectSameInEnglish({
      script: sh`for LANG in C $LANG; do for answer in y 1 + n 0 ] ''; do touch f; rm -i f <<<"$answer"; find . -ok echo yes \; -prune <<<"$answer"; ls; done; done`,
    }));

  test('a change of locale within a shell', () =>
    expectSameInEnglish({
      script: sh`touch a B; try() { echo *; [[ é =~ [a-z] ]]; echo $?; [[ a < B ]]; echo $?; }
        try; LC_COLLATE=C.UTF-8; try; unset LC_COLLATE; try; LC_ALL=C try; (try); LANG=C.UTF-8; LC_COLLATE=en_US.utf8; try`,
    }));

  test("Python's locale module", () =>
    expectSameInEnglish(
      {
        files: { words },
        stdin: `import locale, time
words = open('words', newline='').read().split('\\n')
for name in 'C', 'C.UTF-8', 'en_US.UTF-8':
    print(locale.setlocale(locale.LC_ALL, name), locale.localeconv(), f'{1234567:n}', time.strftime('%c', time.gmtime(0)))
    print([locale.nl_langinfo(getattr(locale, item)) for item in 'CODESET CRNCYSTR D_FMT D_T_FMT ERA ERA_D_FMT ERA_T_FMT ALT_DIGITS NOEXPR THOUSEP'.split()])
    print(sorted(words, key=locale.strxfrm), [locale.strcoll(a, b) < 0 for a, b in zip(words, words[1:])])
print(locale.currency(-1234.5, grouping=True))`,
        script: 'python3 -',
      },
      { programs: { python } },
    ));
});

describe('a locale by name', () => {
  const USE = sh`printf 'a\nB\n' | sort | xargs; printf é | wc -m; env printf "%'d\n" 1000; bash -c 's=é; echo \${#s}'
    locale; locale -k charmap thousands_sep d_fmt abmon yesexpr; locale -c date_fmt`;

  test.each([
    ...['C.UTF-8', 'C.utf8', 'POSIX', 'en_US.UTF-8', 'en_US.utf8', 'en_US.Utf-8'].map((name) => `LC_ALL=${name}`),
    ...['de_DE.UTF-8', 'en_US', 'en_US.ISO-8859-1', 'en_GB.UTF-8', 'UTF-8'].map((name) => `LC_ALL=${name}`),
    ...['LANG', 'LC_CTYPE', 'LC_COLLATE', 'LC_PAPER'].map((variable) => `${variable}=fr_FR.UTF-8`),
    'LC_NUMERIC=C LC_TIME=',
  ])('%s', (setting) => expectSameInEnglish({ script: `export ${setting}; ${USE}` }));

  test('en_US.UTF-8 is missing where its tables are', async () => {
    const manifests: { name: string }[] = JSON.parse(readFileSync('dist/programs/manifest.json', 'utf8'));
    const locales = { manifest: { ...manifests.find(({ name }) => name === 'locales'), trees: {} }, assets: {} };
    const script = `export LC_ALL=en_US.UTF-8; ${USE}`;
    const native = onLinux({ script: script.replace('en_US', 'xx_XX') });
    const expected = JSON.parse(JSON.stringify(native).replaceAll('xx_XX', 'en_US'));
    expect(await onOurKernel({ script }, { programs: { locales } } as SandboxOptions)).toEqual(expected);
    expect(
      (await onOurKernel({ script: 'locale -a' }, { programs: { locales } } as SandboxOptions)).stdout,
    ).not.toMatch(/en_US/);
    const fromStart = { script: `printf "%'d" 1000`, env: { LANG: 'en_US.UTF-8' } };
    expect((await onOurKernel(fromStart)).stdout).toBe('1,000');
    expect((await onOurKernel(fromStart, { programs: { locales } } as SandboxOptions)).stdout).toBe('1000');
    expect((await onOurKernel({ script: 'locale -a' })).stdout).toBe('C\nC.utf8\nPOSIX\nen_US.utf8\n');
  });

  test('a program that cannot read the tables fails, and sorts no other way', async () => {
    const result = await onOurKernel({ script: 'LC_ALL=en_US.UTF-8; ulimit -n 3; [[ a < B ]]; echo $?' });
    expect(result).toMatchObject({ stdout: '', exitCode: 127 });
    expect(result.stderr).toMatch(/cannot load .*LC_COLLATE: Too many open files/);
  });
});
