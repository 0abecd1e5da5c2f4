/** Settings for fast-check: the same few runs every time, or as many as FUZZ_RUNS says, from FUZZ_SEED. */
export const fuzzSettings = (quickRuns: number) => ({
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: Number(process.env.FUZZ_RUNS ?? quickRuns),
});

/** A long run needs longer than a test usually may take. */
export const FUZZ_TIMEOUT = process.env.FUZZ_RUNS ? 0 : undefined;
