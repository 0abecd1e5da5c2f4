// Runs on each end of the range of vitest.
import { test as base, prepare } from 'hermitsh/vitest';
import { expect } from 'vitest';

const says = async (sandbox) => (await sandbox.exec('echo "[$WORD]"')).stdout;
const withWord = base.extend({ word: async ({ sandbox }, use) => use(await says(sandbox)) });
const first = withWord.extend({ sandboxOptions: { env: { WORD: 'first' } } });
const second = first.extend({ sandboxOptions: async ({ task }, use) => use({ env: { WORD: task.name } }) });

first('options reach the sandbox', async ({ sandbox }) => expect(await says(sandbox)).toBe('[first]\n'));
first('and a fixture that was declared before them', ({ word }) => expect(word).toBe('[first]\n'));
second('second', async ({ sandbox }) => expect(await says(sandbox)).toBe('[second]\n'));
base('no other test gets them', async ({ sandbox }) => expect(await says(sandbox)).toBe('[]\n'));

const prepared = prepare({}, (sandbox) => sandbox.exec('echo set up > note'));
prepared.extend({ sandboxOptions: { env: { WORD: 'forked' } } })('and they reach a fork', async ({ sandbox }) =>
  expect((await sandbox.exec('cat note; echo $WORD')).stdout).toBe('set up\nforked\n'),
);
