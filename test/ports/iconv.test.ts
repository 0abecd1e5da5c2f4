import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { expectSameAsLinux, onLinux, onOurKernel } from '../support/oracle.ts';

const SETS = `eucJP SJIS CP932 ISO-2022-JP EUC-KR CP949 GB2312 GBK BIG5 KOI8-U TIS-620 EBCDIC-US IBM500 ISO8859-7
  csISOLatinHebrew windows-1251 MAC-CYRILLIC`.split(/\s+/);

const character = fc.oneof(
  fc.constantFrom(...'a~\\ \n¥‾éßя€αשก―〜ｱ'),
  ...[
    [0x3041, 0x30f6],
    [0x4e00, 0x4eff],
    [0xac00, 0xac7f],
  ].map(([min, max]) => fc.integer({ min, max }).map((code) => String.fromCodePoint(code))),
);

test('text goes to each character set and back as in glibc', { timeout: FUZZ_TIMEOUT }, async () => {
  const script = `cat >text; for set in ${SETS.join(' ')}; do
    iconv -c -t $set text | tee out | od -An -tx1; iconv -f $set out; echo " $?"; done`;
  const property = fc.asyncProperty(fc.string({ unit: character, minLength: 100, maxLength: 150 }), async (stdin) => {
    const native = onLinux({ script, stdin });
    expect(native.stderr).toBe('');
    expect(await onOurKernel({ script, stdin })).toEqual(native);
  });
  await fc.assert(property, { ...fuzzSettings(2), endOnFailure: true });
});

test('bytes that are wrong or cut short are refused', () =>
  expectSameAsLinux({
    script: String.raw`for set in EUC-JP SJIS ISO-2022-JP BIG5; do for bytes in 'a\xa4' 'a\xff\xff' '\e$B$' '\e$B$"\e(J~'; do
      printf "$bytes" | iconv -f $set; echo " $?"; done; done`,
    errors: /illegal input sequence|incomplete character/,
  }));

test('other programs convert too', () =>
  expectSameAsLinux(`git init -q -b main r; cd r; git config user.name a; git config user.email a@b
    git commit -q --allow-empty -m 'はれひほふ'; git log --format=%s --encoding=ISO-2022-JP | od -c
    git -c i18n.commitEncoding=eucJP commit -q --allow-empty -m "$(echo しているの | iconv -t eucJP)"; git log --format=%s`));
