import fc from 'fast-check';
import { test } from 'vitest';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { expectSameAsLinux, failing } from '../support/oracle.ts';
import { randomScript } from './random-scripts.ts';

/** Random commands may fail in any way, as long as they parse. */
const AT_RUN_TIME = /^(?!.*(syntax error near|unexpected (EOF|end of file)))/;

test('small scripts print the same and end alike', { timeout: FUZZ_TIMEOUT }, async () => {
  await fc.assert(
    fc.asyncProperty(randomScript, (script) => expectSameAsLinux(failing(AT_RUN_TIME, script))),
    fuzzSettings(40),
  );
});
