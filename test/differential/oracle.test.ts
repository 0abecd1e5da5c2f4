import { expect, test } from 'vitest';
import { expectSameAsLinux, failing } from '../support/oracle.ts';

test.each([
  'ehco hi',
  'seq 3 | srot | cksum',
  'seq 3 | sort --revers-order; echo done',
  'echo "open',
  'echo a > file; cat flie; echo $?',
  "awk '{ print $1' < /dev/null | wc -l",
  'exec 2>&1; ehco hi',
  'seq 3 | grep -q 4',
  failing(/Is a directory/, 'cat .; ehco hi'),
])('a typo that fails alike on both sides does not pass: %j', (script) =>
  expect(expectSameAsLinux(script)).rejects.toThrow('did not mean'),
);

test('an error that is meant passes', () => expectSameAsLinux(failing(/Is a directory/, 'cat .; cat nope')));
