/** Reads the Test Anything Protocol, in which one script reports many results. */
import { type Outcome, SKIPPED } from './sides.ts';

/** By number. A result that is marked as a known breakage counts as skipped. */
export function resultsIn(log: string) {
  const lines = [...log.matchAll(/^(not )?ok (\d+)\b(.*)(?:\n#.*)*/gm)];
  return new Map(
    lines.map(([text, not, number, title]): [number, Outcome] => {
      if (/# TODO/.test(title)) return [Number(number), { status: SKIPPED, log: 'skipped test: a known breakage' }];
      if (/^ # skip/.test(title))
        return [
          Number(number),
          { status: SKIPPED, log: `skipped test: ${/\((missing [^ )]+)/.exec(title)?.[1] ?? 'by its script'}` },
        ];
      return [Number(number), { status: not ? 1 : 0, log: text }];
    }),
  );
}

/** What stands for a result that the script never came to. */
export const unreported = ({ log }: Outcome): Outcome => ({ status: /^1\.\.0 # SKIP/m.test(log) ? SKIPPED : 1, log });
