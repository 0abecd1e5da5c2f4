import fc from 'fast-check';
import { describe, test } from 'vitest';
import { expectSameAsLinux } from '../support/oracle.ts';
import { libcScripts, toolScripts } from './scripts.ts';

describe('the libc behaves as glibc', () => {
  test.each(Object.entries(libcScripts))('%s', (_, script) => expectSameAsLinux(script));

  test('numbers are read and printed alike', async () => {
    const format = fc.stringMatching(/^%[-+ 0]{0,2}([1-9][0-9]?)?(\.[0-9]{1,2})?[aefgEG]$/);
    const number = fc.stringMatching(/^-?[0-9]{1,22}(\.[0-9]{0,22})?(e-?[12]?[0-9]{1,2})?$/);
    const stdin = fc
      .sample(fc.tuple(format, number), { seed: 1, numRuns: 2000 })
      .map((pair) => `${pair.join(',')}\n`)
      .join('');
    // bash uses long doubles, and awk doubles.
    const script = `cat >f; while IFS=, read -r f n; do printf "$f\\n" $n; done <f; awk -F, '{printf $1 "\\n", $2}' f`;
    await expectSameAsLinux({ script, stdin });
  });

  test('any bytes are decoded and classified alike', async () => {
    const piece = fc.oneof(
      fc.string({ unit: 'binary', maxLength: 3 }).map((text) => [...Buffer.from(text)]),
      fc.array(fc.integer({ min: 0x80, max: 0xff }), { maxLength: 3 }),
    );
    const lines = fc.sample(fc.array(piece, { maxLength: 6 }), { seed: 1, numRuns: 500 });
    const stdin = Uint8Array.from(lines.flatMap((line) => [...line.flat().filter(Boolean), 10]));
    const script = `cat >f; wc -mwL f; sed 's/[[:alpha:]]/A/g' f; while read -r s; do printf '%s %q\\n' \${#s} "\${s^^}"; done <f`;
    await expectSameAsLinux({ script, stdin });
  });
});

describe("each port behaves as Debian's program", () => {
  test.each(Object.entries(toolScripts))('%s', (_, script) => expectSameAsLinux(script));
});
