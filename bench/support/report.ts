import { printTable } from './timing.ts';

/** Measures by their descriptions. Each returns its result in words. */
export type Measures = Readonly<Record<string, () => Promise<string>>>;

/** Takes the measures whose description has one of the command line's words, or all, and prints a table. */
export async function report(measures: Measures): Promise<void> {
  const words = process.argv.slice(2);
  const rows: string[][] = [];
  for (const [name, measure] of Object.entries(measures)) {
    if (words.length === 0 || words.some((word) => name.includes(word))) rows.push([name, await measure()]);
  }
  printTable(['Measure', 'Result'], rows);
}

export const megabytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)} MB`;

/** The most memory that this process had, with its workers, while `run` ran. */
export async function peakMemory(run: () => Promise<unknown>): Promise<number> {
  let peak = 0;
  const sample = (): void => {
    peak = Math.max(peak, process.memoryUsage.rss());
  };
  const timer = setInterval(sample, 5);
  await run().finally(() => clearInterval(timer));
  sample();
  return peak;
}
