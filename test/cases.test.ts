import { Runtime, Sandbox } from 'hermitsh';
import { afterAll, describe, expect, test } from 'vitest';
import { recordedCases } from './support/oracle.ts';

describe.each([true, false])('with workers: %s', (workers) => {
  const runtime = new Runtime({ workers });
  afterAll(() => runtime.dispose());

  test.each(recordedCases('work', 'field'))('$id', async ({ script, files, stdin, stdout, exitCode }) => {
    await using sandbox = await Sandbox.create({ runtime, files });
    expect(await sandbox.exec(script, { stdin })).toMatchObject({ stdout, exitCode });
  });
});
