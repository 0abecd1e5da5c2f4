import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { randomScript } from '../differential/random-scripts.ts';
import { type Engine, startEngine } from '../support/engines.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { recordedCases } from '../support/oracle.ts';
import { close } from './legs.ts';
import { expectSameWhenStopped, inNode, type Place } from './stopping.ts';

const DETERMINISTIC = readFileSync(new URL('../portable/deterministic.sh', import.meta.url), 'utf8');
const CASES = [
  ...recordedCases('work', 'field', 'machine'),
  ...Object.entries({
    'all that differs between runs': DETERMINISTIC,
    'a kill in mid-computation': `awk 'BEGIN{for(;;);}' & sleep .1; kill $!; wait $!; echo $?`,
    'a removed folder': 'mkdir -p a/b; cd a/b; rmdir ../b; seq 200000 | cksum; touch ../f; ls ..; cd ..; pwd',
    'deep recursion': 'f() { (($1)) && f $(($1 - 1)) || echo bottom; }; f 200',
    'blocked writes': `seq 30000 ${'| cat '.repeat(8)}| xz -1 | xz -d | sha256sum`,
    'a signal handler': `trap 'seq 3000 | cksum; sleep 1' USR1; (for i in 1 2 3; do sleep .3; kill -USR1 $$; done) & until wait; do :; done`,
    'an unlinked file and a lock':
      'exec 3<>f; flock 3; flock f date +%s & rm f; seq 9999 >&3; sleep 2; tac /dev/fd/3 | cksum; flock -u 3; wait',
  }).map(([id, script]) => ({ id, script })),
];

const seeds = fc.noShrink(fc.nat(3));
const fraction = fc.nat(799).map((thousandths) => thousandths / 1000);
const fractions = fc.noShrink(fc.noBias(fc.tuple(fraction, fraction, fraction)));

/** Each of `runs` goes through all the places that `places` gives, with a seed and stops of its own. */
async function expectAllTheSame(runs, places, quickRuns: number, salt = 0) {
  const settings = fuzzSettings(quickRuns);
  let stops = 0;
  const property = fc.asyncProperty(runs, seeds, fractions, places, async (run, seed, at, route) => {
    stops += await expectSameWhenStopped({ ...run, seed }, at, route);
  });
  await fc.assert(property, { ...settings, seed: settings.seed + salt, endOnFailure: true });
  return stops;
}

const randomRuns = randomScript.map((script) => ({ script }));

afterAll(close);

describe('stopped up to three times, and resumed from bytes in other slots', { timeout: FUZZ_TIMEOUT }, () => {
  const places = fc.constant([0, 1, 0, 'worker'].map(inNode));

  test('random scripts end as if they never were', async () => {
    expect(await expectAllTheSame(randomRuns, places, 20)).toBeGreaterThan(fuzzSettings(20).numRuns);
  });

  test.each(CASES)('$id ends as if it never was', async (run) => {
    await expectAllTheSame(fc.constant(run), places, 1, run.script.length);
  });
});

describe('across Node, Chromium and workerd', { timeout: FUZZ_TIMEOUT }, () => {
  const NAMES = ['node', 'chromium', 'workerd'] as const;
  const engines: Record<string, Engine> = {};
  beforeAll(async () => {
    for (const name of NAMES) engines[name] = await startEngine(name, new URL('legs.ts', import.meta.url));
  });
  afterAll(() => Promise.all(Object.values(engines).map((engine) => engine.close())));

  const inEngine =
    (name, place): Place =>
    (run, from, stopAt) =>
      engines[name].call('runLeg', run, place, from, stopAt);
  const places = fc
    .noShrink(fc.shuffledSubarray([...NAMES], { minLength: NAMES.length }))
    .map((names) => [
      ...names.map((name) => inEngine(name, 1)),
      inEngine(names[0], names[0] === 'workerd' ? 0 : 'worker'),
    ]);

  test.each([
    ['random scripts', randomRuns, 6],
    ['recorded scripts', fc.noBias(fc.constantFrom(...CASES)), 8],
    ['a script of all that differs between runs', fc.constant({ script: DETERMINISTIC }), 1],
  ])('%s end as if they were never stopped', async (_, runs, count) => {
    expect(await expectAllTheSame(runs, places, count)).toBeGreaterThan(0);
  });

  test.each(NAMES.map((name, at) => [name, NAMES.at(at - 1)]))(
    'a session, a program and a shell that began in %s go on in %s',
    async (first, second) => {
      expect(await engines[second].call('finishWork', await engines[first].call('beginWork'))).toEqual({
        session: 'kept /tmp\nopen\n143\n',
        sum: '42',
        lost: [],
      });
    },
  );
});
