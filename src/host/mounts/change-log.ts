import type { ByteString } from '../../base/bytes.ts';
import { folderOf, joinPath, nameOf } from '../../fs/mounted.ts';

export type ChangeKind = 'added' | 'modified' | 'deleted';
type Kind = 'file' | 'folder' | undefined;

/** What had a name at first, and what has it now. */
class Name {
  isModified = false;
  members = new Map<ByteString, Name>();
  /** For a folder that has moved away: the members that it took along. */
  taken: readonly ByteString[] = [];
  movedFrom: ByteString | undefined;
  now: Kind;

  constructor(readonly before: Kind) {
    this.now = before;
  }
}

/** The net effect of the changes to a writable mount. */
export class ChangeLog {
  readonly #top = new Name('folder');

  made(path: ByteString, isFolder: boolean): void {
    Object.assign(this.#at(path, undefined), { now: isFolder ? 'folder' : 'file', isModified: !isFolder });
  }

  modified(path: ByteString): void {
    this.#at(path, 'file').isModified = true;
  }

  removed(path: ByteString, isFolder: boolean): void {
    const name = this.#at(path, isFolder ? 'folder' : 'file');
    name.now = name.movedFrom = undefined;
    if (!name.before) this.#at(folderOf(path), 'folder').members.delete(nameOf(path));
  }

  /** A folder has `members`. */
  moved(from: ByteString, to: ByteString, members: readonly ByteString[] | undefined): void {
    const source = this.#at(from, members ? 'folder' : 'file');
    const origin = source.movedFrom ?? from;
    const changes = source.members;
    if (members && !source.movedFrom) {
      const gone = [...changes].filter(([, { before, now }]) => before && !now).map(([name]) => name);
      source.taken = [
        ...source.taken,
        ...gone,
        ...members.filter((name) => changes.get(name)?.before ?? !changes.has(name)),
      ];
    }
    source.members = new Map();
    this.removed(from, members !== undefined);
    this.made(to, members !== undefined);
    if (!members) return;
    const destination = this.#at(to, undefined);
    for (const [name, change] of changes) destination.members.set(name, change);
    for (const name of members) {
      const replaced = destination.members.get(name);
      if (replaced && !replaced.now) Object.assign(replaced, { now: replaced.before, isModified: true });
    }
    if (origin === to) destination.taken = [];
    else destination.movedFrom = origin;
  }

  /** A folder that was deleted or moved stands for its members. */
  list(): [ByteString, ChangeKind][] {
    const changes = new Map<ByteString, ChangeKind>();
    const names: [ByteString, Name][] = [['', this.#top]];
    for (const [path, { before, now, isModified, members, taken }] of names) {
      // Only what a folder took along is there already.
      if (now && (before ? isModified : changes.has(path))) changes.set(path, 'modified');
      else if (!before || !now) changes.set(path, now ? 'added' : 'deleted');
      if (!now) continue;
      for (const name of taken) changes.set(joinPath(path, name), 'deleted');
      for (const [name, member] of members) names.push([joinPath(path, name), member]);
    }
    return [...changes];
  }

  /** `before` is what was there, if the log has not heard of the name. */
  #at(path: ByteString, before: Kind): Name {
    if (path === '') return this.#top;
    const { members } = this.#at(folderOf(path), 'folder');
    const name = members.get(nameOf(path)) ?? new Name(before);
    members.set(nameOf(path), name);
    return name;
  }
}
