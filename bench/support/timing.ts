export const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

export const geometricMean = (values: readonly number[]): number =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

export async function timeOnce(run: () => unknown): Promise<number> {
  const start = performance.now();
  await run();
  return performance.now() - start;
}

/** Runs for `budgetMs` to warm up and as long again to measure, and gives the median in milliseconds. */
export async function medianMs(run: () => unknown, budgetMs = 300): Promise<number> {
  const sample = async (least: number): Promise<number[]> => {
    const times: number[] = [];
    for (
      let spent = 0;
      spent < budgetMs || (times.length < least && spent < 10 * budgetMs);
      spent += times[times.length - 1]
    ) {
      times.push(await timeOnce(run));
    }
    return times;
  };
  await sample(2);
  return median(await sample(5));
}

export const figure = (value: number): string =>
  value >= 100 ? value.toFixed(0) : value.toPrecision(value >= 10 ? 3 : 2);

/** Prints Markdown, so that it can go into the docs as it is. */
export function printTable(header: readonly string[], rows: readonly (readonly string[])[]): void {
  for (const row of [header, header.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
  console.log();
}
