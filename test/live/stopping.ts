/** Stops a run at seeded steps, and resumes it from bytes in another worker or engine. */
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import type { SandboxOptions } from 'hermitsh';
import { expect, inject } from 'vitest';
import { fuzzSettings } from '../support/fuzz.ts';
import type { Script } from '../support/native.ts';
import { type Baton, CALLS, pack, type Run, unpack } from './legs.ts';

export const ENGINES = ['node', 'chromium', 'workerd'] as const;
type EngineName = (typeof ENGINES)[number];

export async function callIn(engine: EngineName, name: keyof typeof CALLS, ...args: unknown[]) {
  if (engine === 'node') return CALLS[name](...args);
  const response = await fetch(inject('sharedEngines') + engine, {
    method: 'POST',
    body: pack([name, ...args]),
  });
  if (!response.ok) throw new Error(await response.text());
  return unpack(response);
}

const HANG_MS = 100_000;

/** So that a hang is reported with its stops. */
function inTime<T>(leg: Promise<T>) {
  let timer: NodeJS.Timeout;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error('it hangs')), HANG_MS);
  });
  return Promise.race([leg, late]).finally(() => clearTimeout(timer));
}

export const outcomeOf = ({ stdout, stderr, ending, files }: Baton) => ({ stdout, stderr, ending, files });

/** Runs it in each engine of `route` in turn. Each but the last stops it when `stops` has that many steps behind it. */
export async function relay(run: Run, route: readonly EngineName[], stops: readonly number[]) {
  const story = `with seed ${run.seed} in [${route}], stopped at [${stops}]:\n${run.script}`;
  let baton: Baton | undefined;
  for (const [at, engine] of route.entries()) {
    const stopAt = at < stops.length ? stops[at] - (stops[at - 1] ?? 0) : undefined;
    // Node's legs take turns between two workers.
    const leg = callIn(engine, 'runLeg', run, engine !== 'node' || at % 2 === 1, baton, stopAt);
    baton = await inTime(leg).catch((cause) => {
      throw new Error(`${cause.message}\nin leg ${at} ${story}`, { cause });
    });
    if (!baton.snapshot) return { ...baton, story, stopCount: at };
  }
}

/** Plans that depend on FUZZ_SEED and the script. Only options that are plain data can travel to another engine. */
export function plansFor({ script, options }: Run, count: number) {
  const travels = !['programs', 'mounts', 'commands'].some((name) => options?.[name]);
  const others = travels ? fc.shuffledSubarray(ENGINES.slice(1), { minLength: 2 }) : fc.constant(['node']);
  const plan = others.chain((between) =>
    fc.record({
      seed: fc.nat(3),
      route: fc.constant(['node', ...between, 'node'] as EngineName[]),
      shares: fc.array(fc.nat(999), { minLength: between.length + 1, maxLength: between.length + 1 }),
    }),
  );
  return fc
    .sample(fc.noBias(plan), { seed: (fuzzSettings(1).seed + crc32(script)) | 0, numRuns: count })
    .map(({ shares, ...rest }) => ({
      ...rest,
      stopsIn: (steps: number) => shares.map((share) => Math.floor((share * steps) / 1000)).sort((a, b) => a - b),
    }));
}

/** A deterministic run that is stopped ends with the same output and files as one that is not. */
export async function expectSameWhenStopped(given: Run, count = 1) {
  for (const { seed, route, stopsIn } of plansFor(given, count)) {
    const run = { ...given, seed };
    const whole = await relay(run, ['node'], []);
    const stopped = await relay(run, route, stopsIn(whole.steps));
    expect(outcomeOf(stopped), stopped.story).toEqual(outcomeOf(whole));
    expect(stopped.stopCount, stopped.story).toBeGreaterThan(0);
  }
}

const asByteText = (data: string | Uint8Array) => Buffer.from(data).toString('latin1');

export const runOf = ({ script, files = {}, stdin, env, user }: Script, options: SandboxOptions = {}): Run => ({
  script,
  files: Object.fromEntries(Object.entries(files).map(([path, data]) => [path, asByteText(data)])),
  stdin: stdin === undefined ? undefined : asByteText(stdin),
  call: { user },
  options: { env, ...options },
});
