export const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

export const geometricMean = (values: readonly number[]): number =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

export async function timeOnce(run: () => unknown): Promise<number> {
  const start = performance.now();
  await run();
  return performance.now() - start;
}

const ROUNDS = 5;

/** So many milliseconds of runs, and so many runs at least. */
export interface Turn {
  readonly ms: number;
  readonly least: number;
}

export type Sampler = (turn: Turn) => Promise<number[]>;

export async function takeTurn(run: () => unknown, { ms, least }: Turn): Promise<number[]> {
  const times: number[] = [];
  for (let spent = 0; spent < ms || times.length < least; spent += times[times.length - 1])
    times.push(await timeOnce(run));
  return times;
}

/** Gives each `budgetMs` in all, in turns, so that a slow spell of the machine falls on them alike. */
async function sampleInTurns(samplers: readonly Sampler[], budgetMs: number, rounds: number): Promise<number[][]> {
  const samples = samplers.map((): number[] => []);
  for (let round = 1; round <= rounds; round++)
    for (const [at, sampler] of samplers.entries()) {
      const spent = samples[at].reduce((total, time) => total + time, 0);
      const least = spent < 10 * budgetMs ? round - samples[at].length : 0;
      samples[at] = samples[at].concat(await sampler({ ms: (budgetMs * round) / rounds - spent, least }));
    }
  return samples;
}

/** Warms each up for `budgetMs`, measures it as long again, and gives the medians in milliseconds. */
export async function sampledMediansMs(samplers: readonly Sampler[], budgetMs = 300): Promise<number[]> {
  await sampleInTurns(samplers, budgetMs, 2);
  return (await sampleInTurns(samplers, budgetMs, ROUNDS)).map(median);
}

export const mediansMs = (runs: readonly (() => unknown)[], budgetMs?: number): Promise<number[]> =>
  sampledMediansMs(
    runs.map((run) => (turn: Turn) => takeTurn(run, turn)),
    budgetMs,
  );

export const medianMs = async (run: () => unknown, budgetMs?: number): Promise<number> =>
  (await mediansMs([run], budgetMs))[0];

export const figure = (value: number): string =>
  value >= 100 ? value.toFixed(0) : value.toPrecision(value >= 10 ? 3 : 2);

/** Prints Markdown, so that it can go into the docs as it is. */
export function printTable(header: readonly string[], rows: readonly (readonly string[])[]): void {
  for (const row of [header, header.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
  console.log();
}
