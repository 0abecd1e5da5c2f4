import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect } from 'vitest';
import { fuzzSettings } from '../support/fuzz.ts';
import { runLeg } from './legs.ts';

/** Runs a leg somewhere, as `runLeg` does. */
export type Place = (run, from?: string, stopAt?: number) => Promise<Awaited<ReturnType<typeof runLeg>>>;

export const inNode =
  (place): Place =>
  (run, from, stopAt) =>
    runLeg(run, place, from, stopAt);

const HANG_MS = 60_000;

/** So that a hang is reported with its stops. */
function inTime<T>(leg: Promise<T>) {
  let timer: NodeJS.Timeout;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error('it hangs')), HANG_MS);
  });
  return Promise.race([leg, late]).finally(() => clearTimeout(timer));
}

const outcomeOf = ({ stdout, stderr, exitCode, files }) => ({
  stdout,
  stderr,
  exitCode,
  files: createHash('sha256').update(files).digest('hex'),
});

/**
 * Runs a script once whole. Then it runs it through `places`: each but the last stops it, at the fraction of the
 * remaining steps that `fractions` gives, and the next resumes it from bytes. Returns how often it was stopped.
 */
export async function expectSameWhenStopped(run, fractions: number[], places: Place[]) {
  const whole = await inTime(runLeg(run, 0));
  const printed = { stdout: '', stderr: '' };
  const stops = [];
  let stepsLeft = whole.steps;
  let leg: Awaited<ReturnType<Place>>;
  for (const [at, place] of places.entries()) {
    const stopAt = at + 1 < places.length ? Math.floor(fractions[at] * stepsLeft) : undefined;
    leg = await inTime(place(run, leg?.snapshot, stopAt)).catch((cause) => {
      throw new Error(
        `${cause.message}\nwith seed ${run.seed}, after stops at [${stops}] of ${whole.steps}:\n${run.script}`,
        { cause },
      );
    });
    printed.stdout += leg.stdout;
    printed.stderr += leg.stderr;
    if (!leg.snapshot) break;
    stops.push(stopAt);
    stepsLeft = Math.max(0, stepsLeft - stopAt);
  }
  const story = `with seed ${run.seed} and stops at [${stops}] of ${whole.steps} steps:\n${run.script}`;
  expect(outcomeOf({ ...leg, ...printed }), story).toEqual(outcomeOf(whole));
  return stops.length;
}

/** What STOPS=1 adds to each comparison with Linux. What reaches the host's own functions or files cannot be copied. */
export async function expectResumable({ script, files, stdin, env, user }, options = {}) {
  if (options.commands || options.mounts || options.network || options.store) return;
  const numbers = fc.sample(fc.noBias(fc.nat(799)), { seed: fuzzSettings(1).seed + script.length, numRuns: 4 });
  const run = { script, files, stdin, env, user, options, seed: numbers.pop() % 4 };
  await expectSameWhenStopped(
    run,
    numbers.map((number) => number / 1000),
    [0, 1, 0, 1].map(inNode),
  );
}
