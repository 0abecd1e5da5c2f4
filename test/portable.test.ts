import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ENGINES, type Engine, startEngine } from './support/engines.ts';
import { recordedCases } from './support/oracle.ts';

describe.each(ENGINES)('%s', (name) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await startEngine(name, new URL('portable/checks.ts', import.meta.url));
  });
  afterAll(() => engine?.close());

  describe.each(name === 'workerd' ? [false] : name === 'firefox' ? [true] : [true, false])(
    'workers: %s',
    (workers) => {
      beforeAll(() => engine.call('useWorkers', workers));

      test.each(recordedCases('work', 'field'))('$id', async ({ script, files, stdin, stdout, exitCode }) => {
        expect(await engine.call('run', { script, files, stdin })).toMatchObject({ stdout, exitCode });
      });
    },
  );
});
