import type { Coverage, FileCoverage } from 'hermitsh';
import * as is from '../../base/checks.ts';

export const coverageRule: is.Rule = [
  'what sandbox.coverage() resolves to',
  (value) => is.object[1](value) && Object.values(value as object).every((file) => is.isObject(file?.statementMap)),
];

const countRun = (counts: Iterable<number>): number => [...counts].filter((count) => count > 0).length;

function record({ path, statementMap, s, fnMap, f }: FileCoverage): string[] {
  if (/[\r\n]/.test(path)) is.refuse(`lcov cannot hold the path ${JSON.stringify(path)}`);
  // As in Istanbul, a line counts as often as the busiest command that starts on it.
  const lines = new Map<number, number>();
  for (const [id, { start }] of Object.entries(statementMap))
    lines.set(start.line, Math.max(lines.get(start.line) ?? 0, s[id]));
  const functions = Object.entries(fnMap);
  return [
    `SF:${path}`,
    ...functions.map(([, { name, line }]) => `FN:${line},${name}`),
    ...functions.map(([id, { name }]) => `FNDA:${f[id]},${name}`),
    `FNF:${functions.length}`,
    `FNH:${countRun(Object.values(f))}`,
    ...[...lines].map(([line, count]) => `DA:${line},${count}`),
    `LF:${lines.size}`,
    `LH:${countRun(lines.values())}`,
    'end_of_record',
  ];
}

/** The text of an lcov.info file. */
export function toLcov(coverage: Coverage): string {
  is.check('the coverage', coverage, coverageRule);
  return Object.values(coverage)
    .flatMap(record)
    .map((line) => `${line}\n`)
    .join('');
}
