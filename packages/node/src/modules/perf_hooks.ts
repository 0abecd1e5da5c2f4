import { now, startedAt } from '../core/timers.ts';

interface Entry {
  readonly name: string;
  readonly entryType: string;
  readonly startTime: number;
  readonly duration: number;
}

let entries: Entry[] = [];

const elapsed = (): number => now() - startedAt;

function record(entry: Entry): Entry {
  entries.push(entry);
  return entry;
}

function timeOf(mark: string | number): number {
  const time =
    typeof mark === 'number' ? mark : entries.findLast(({ name }: Entry): boolean => name === mark)?.startTime;
  if (time === undefined) throw new DOMException(`The "${mark}" performance mark has not been set`, 'SyntaxError');
  return time;
}

function clear(type: string, name?: string): void {
  entries = entries.filter(
    (entry: Entry): boolean => entry.entryType !== type || (name !== undefined && entry.name !== name),
  );
}

const performance = {
  timeOrigin: Date.now() - elapsed(),
  now: elapsed,
  /** `fetch` calls this. No such entries are kept. */
  markResourceTiming(): void {},
  mark: (name: string): Entry => record({ name, entryType: 'mark', startTime: elapsed(), duration: 0 }),
  measure(name: string, from?: Loose, to?: string): Entry {
    const { start = 0, end = elapsed() } = typeof from === 'object' ? from : { start: from, end: to };
    return record({ name, entryType: 'measure', startTime: timeOf(start), duration: timeOf(end) - timeOf(start) });
  },
  getEntries: (): Entry[] => [...entries],
  getEntriesByName: (name: string): Entry[] => entries.filter((entry: Entry): boolean => entry.name === name),
  getEntriesByType: (type: string): Entry[] => entries.filter((entry: Entry): boolean => entry.entryType === type),
  clearMarks: (name?: string): void => clear('mark', name),
  clearMeasures: (name?: string): void => clear('measure', name),
};

export default { performance };
