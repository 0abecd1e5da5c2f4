export const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

export const geometricMean = (values: readonly number[]): number =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

export async function timeOnce(run: () => unknown): Promise<number> {
  const start = performance.now();
  await run();
  return performance.now() - start;
}

const ROUNDS = 5;

/** Gives each run `budgetMs` in all, in turns, so that a slow spell of the machine falls on them alike. */
async function sampleInTurns(runs: readonly (() => unknown)[], budgetMs: number, rounds: number): Promise<number[][]> {
  const samples = runs.map((run) => ({ run, times: [] as number[], spent: 0 }));
  for (let round = 1; round <= rounds; round++) {
    for (const sample of samples) {
      while (
        sample.spent < (budgetMs * round) / rounds ||
        (sample.times.length < round && sample.spent < 10 * budgetMs)
      ) {
        sample.times.push(await timeOnce(sample.run));
        sample.spent += sample.times[sample.times.length - 1];
      }
    }
  }
  return samples.map(({ times }) => times);
}

/** Warms each run up for `budgetMs`, measures it as long again, and gives the medians in milliseconds. */
export async function mediansMs(runs: readonly (() => unknown)[], budgetMs = 300): Promise<number[]> {
  await sampleInTurns(runs, budgetMs, 2);
  return (await sampleInTurns(runs, budgetMs, ROUNDS)).map(median);
}

export const medianMs = async (run: () => unknown, budgetMs?: number): Promise<number> =>
  (await mediansMs([run], budgetMs))[0];

export const figure = (value: number): string =>
  value >= 100 ? value.toFixed(0) : value.toPrecision(value >= 10 ? 3 : 2);

/** Prints Markdown, so that it can go into the docs as it is. */
export function printTable(header: readonly string[], rows: readonly (readonly string[])[]): void {
  for (const row of [header, header.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
  console.log();
}
