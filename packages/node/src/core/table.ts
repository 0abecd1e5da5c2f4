import { inspector } from './format.ts';

function cell(value: unknown): string {
  const isWide = value !== null && typeof value === 'object' && !Array.isArray(value) && Object.keys(value).length > 2;
  return inspector().inspect(value, {
    depth: isWide ? -1 : 0,
    maxArrayLength: 3,
    breakLength: Number.POSITIVE_INFINITY,
  });
}

function rowsOf(data: Loose, properties?: string[]): string[][] {
  const numbered = (rows: unknown[][]): string[][] =>
    rows.map((row: unknown[], at: number): string[] => [at, ...row].map(cell));
  if (data instanceof Map) return [['(iteration index)', 'Key', 'Values'], ...numbered([...data])];
  if (data instanceof Set)
    return [['(iteration index)', 'Values'], ...numbered([...data].map((value: unknown): unknown[] => [value]))];
  const isRecord = (value: unknown): boolean => Object(value) === value;
  const values: Loose[] = Object.values(data);
  const columns = properties ?? Object.keys(Object.assign({}, ...values.filter(isRecord)));
  const hasPlain = !properties && !values.every(isRecord);
  const rows = Object.keys(data).map((key: string, at: number): string[] => [
    key,
    ...columns.map((column: string): string =>
      isRecord(values[at]) && Object.hasOwn(values[at], column) ? cell(values[at][column]) : '',
    ),
    ...(hasPlain ? [isRecord(values[at]) ? '' : cell(values[at])] : []),
  ]);
  return [['(index)', ...columns, ...(hasPlain ? ['Values'] : [])], ...rows];
}

/** The text of `console.table`. */
export function drawTable(data: object, properties?: string[]): string {
  const rows = rowsOf(data, properties);
  const widths = rows[0].map((_: string, at: number): number =>
    rows.reduce((most: number, row: string[]): number => Math.max(most, row[at].length), 0),
  );
  const rule = ([left, middle, right]: string): string =>
    left + widths.map((width: number): string => '─'.repeat(width + 2)).join(middle) + right;
  const [head, ...body] = rows.map(
    (row: string[]): string =>
      `│ ${row.map((text: string, at: number): string => text.padEnd(widths[at])).join(' │ ')} │`,
  );
  return [rule('┌┬┐'), head, rule('├┼┤'), ...body, rule('└┴┘')].join('\n');
}
