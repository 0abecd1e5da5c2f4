import type { Timestamp } from '../inode.ts';
import type { InodeChange, Journal } from '../journal.ts';

/** A journal on its way between threads. One list of plain values is cloned several times faster than many objects. */
export interface FlatJournal extends Omit<Journal, 'changed'> {
  readonly values: readonly unknown[];
}

const ABSENT = -1;

export function flattenJournal({ changed, removed, nextIno }: Journal): FlatJournal {
  const values: unknown[] = [];
  const putPairs = (pairs: readonly (readonly [unknown, unknown])[] | undefined): void => {
    values.push(pairs?.length ?? ABSENT);
    for (const [first, second] of pairs ?? []) values.push(first, second);
  };
  for (const change of changed) {
    const { atime, mtime, ctime, source, contents } = change;
    values.push(change.ino, change.mode, change.nlink, change.uid, change.gid);
    values.push(atime.sec, atime.nsec, mtime.sec, mtime.nsec, ctime.sec, ctime.nsec);
    values.push(change.parent, change.name, change.target, source ? JSON.stringify(source) : '');
    putPairs(change.entries);
    putPairs(contents?.pieces);
    if (contents) values.push(contents.keep, contents.size);
  }
  return { values, removed, nextIno };
}

export function restoreJournal({ values, removed, nextIno }: FlatJournal): Journal {
  let at = 0;
  const next = <T>(): T => values[at++] as T;
  const time = (): Timestamp => ({ sec: next(), nsec: next() });
  const source = (text: string): InodeChange['source'] => (text === '' ? undefined : JSON.parse(text));
  const pairs = <First, Second>(): [First, Second][] | undefined => {
    const count = next<number>();
    if (count === ABSENT) return undefined;
    const list: [First, Second][] = [];
    while (list.length < count && at < values.length) list.push([next(), next()]);
    return list;
  };
  const contents = (): InodeChange['contents'] => {
    const pieces = pairs<number, Uint8Array>();
    return pieces && { pieces, keep: next(), size: next() };
  };
  const changed: InodeChange[] = [];
  while (at < values.length) {
    changed.push({
      ino: next(),
      mode: next(),
      nlink: next(),
      uid: next(),
      gid: next(),
      atime: time(),
      mtime: time(),
      ctime: time(),
      parent: next(),
      name: next(),
      target: next(),
      source: source(next()),
      entries: pairs(),
      contents: contents(),
    });
  }
  return { changed, removed, nextIno };
}
