import { availableParallelism } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { startEngine } from '../support/engines.ts';
import { onLinux } from '../support/oracle.ts';

const JOB = `awk '{ for (i = 0; i < 100; i++) n = (n * 31 + $1) % 1000003; print n }' in`;
const script = `seq 30000 > in; ${JOB} > a & ${JOB} > b; wait; cat a b | md5sum`;

test.runIf(availableParallelism() > 1).each(['node', 'chromium', 'firefox', 'webkit'] as const)(
  'in %s, two busy jobs take a second slot',
  async (name) => {
    const engine = await startEngine(name, new URL('spreading-checks.ts', import.meta.url));
    onTestFinished(() => engine.close());
    // The engine's compiling makes these slow the first time.
    const brief = await engine.call('runOnTwoSlots', 'seq 5 | sort | awk 1 | sed 1d | grep -c .');
    expect(brief).toMatchObject({ stdout: '4\n', slots: 1 });
    expect(await engine.call('runOnTwoSlots', script)).toEqual({ ...onLinux({ script }), slots: 2 });
  },
);
