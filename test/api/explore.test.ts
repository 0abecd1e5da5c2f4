import assert from 'node:assert';
import { Runtime, type Sandbox } from 'hermitsh';
import { explore } from 'hermitsh/testing';
import { afterAll, describe, expect, test } from 'vitest';
import { failureOf } from '../support/runtimes.ts';
import { RACES } from './races.ts';

const runtime = new Runtime({ workers: false });
afterAll(() => runtime.dispose());

describe.each(Object.entries(RACES))('%s', (_, { racy, mended, expected }) => {
  const printsExpected = (script: string) => async (sandbox: Sandbox) =>
    expect((await sandbox.exec(script)).stdout).toBe(expected);

  test('is found, and its seed replays it in a worker', async () => {
    const { seed, message, cause } = await failureOf(explore({ runtime }, printsExpected(racy)));
    expect(message).toContain(`seed ${seed}`);
    const again = await failureOf(explore({ deterministic: { seed } }, printsExpected(racy)));
    expect([again.seed, again.cause.actual]).toEqual([seed, cause.actual]);
  });

  test('is not flagged once mended', () => explore({ runtime }, printsExpected(mended)));
});

test('a loop that polls does not starve what it waits for', () =>
  explore(
    { runtime },
    async (sandbox) => {
      const { stdout } = await sandbox.exec('touch f & until [ -e f ]; do :; done; echo $SECONDS');
      expect(stdout).toBe('0\n');
    },
    { seeds: 20 },
  ));

test('it runs the seeds that it is given, and no assertion is lost', async () => {
  let runs = 0;
  await explore({ runtime }, () => runs++, { seeds: 3 });
  expect(runs).toBe(3);
  const commands = { x: () => assert.fail('in a stub') };
  const error = await failureOf(explore({ commands }, (sandbox) => sandbox.exec('x').catch(() => {}), { seeds: [7] }));
  expect(error).toMatchObject({ seed: 7, message: expect.stringContaining('in a stub') });
});

test('bad input is refused', async () => {
  for (const seeds of [0, [], [1.5], Infinity])
    await expect(explore({}, () => {}, { seeds })).rejects.toThrow('option seeds');
  await expect(explore({}, () => {}, { seed: 1 })).rejects.toThrow('no option seed');
  await expect(explore({ deterministic: false }, () => {})).rejects.toThrow('option deterministic');
  await expect(explore({ file: {} }, () => {})).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
  await expect(explore({})).rejects.toThrow('the test');
});
