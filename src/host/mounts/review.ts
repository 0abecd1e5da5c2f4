import { type ByteString, byteStringToText } from '../../base/bytes.ts';
import { describeErrno } from '../../base/errno.ts';
import { invalid, SandboxError } from '../../base/errors.ts';
import { pathOf } from '../../fs/locate.ts';
import { folderOf, isWithin, joinPath } from '../../fs/mounted.ts';
import type { Volume } from '../../fs/volume.ts';
import type { Applied } from '../../kernel/mounts/messages.ts';
import type { SandboxLink } from '../sandbox-link.ts';
import { Application, conflictError, withLeftovers } from './apply.ts';
import type { ChangeKind } from './change-log.ts';
import { Comparison, type Difference } from './differences.ts';
import { isFolder } from './host-root.ts';
import { GitPatch, nameInPatch, type RunGit } from './patch.ts';
import type { ServedMount } from './served-mount.ts';

export interface MountChange {
  /** Absolute, in the sandbox. */
  path: string;
  kind: ChangeKind;
  /** The host has changed it too. */
  conflict?: true;
}

/** The part of a mount that a call is about. */
interface Scope {
  readonly mount: ServedMount;
  /** Where the mount is now. */
  readonly at: ByteString;
  readonly paths: readonly ByteString[];
}

type Outcome = readonly [mount: ByteString, paths: readonly ByteString[], applied?: Applied];

export const isBelow = (path: ByteString, folder: ByteString): boolean => isWithin(path, folder === '/' ? '' : folder);
const isChosen = ({ paths }: Scope, path: ByteString): boolean => paths.some((root) => isWithin(path, root));

/** Looking at a sandbox's changes to its mounts, and keeping or dropping them. Paths are absolute and have no dots. */
export class Review {
  /** Settles when `apply` has done with the host. */
  writing: Promise<void> | undefined;

  constructor(
    readonly mounts: readonly ServedMount[],
    readonly link: SandboxLink,
  ) {}

  async changes(): Promise<MountChange[]> {
    const volume = await this.#copyFiles();
    const changes: MountChange[] = [];
    for (const { mount, at } of this.#scopes(volume, undefined)) {
      const add = (path: ByteString, kind: ChangeKind, conflict = false): unknown =>
        changes.push({ path: byteStringToText(joinPath(at, path)), kind, ...(conflict && { conflict }) });
      if (mount.writer) for (const [path, kind] of mount.writer.log.list()) add(path, kind);
      else
        for (const { path, ours, theirs, isConflict, isImplied, base } of await mount.root.exclusively(() =>
          new Comparison(mount, volume).differences(),
        )) {
          const wasThere = theirs !== undefined || (isConflict && Boolean(base?.stamp));
          if (!isImplied) add(path, !ours ? 'deleted' : wasThere ? 'modified' : 'added', isConflict);
        }
    }
    return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  async diff(path: ByteString | undefined, runGit: RunGit): Promise<string> {
    const volume = await this.#copyFiles();
    const scopes = this.#scopes(volume, path === undefined ? undefined : [path]);
    if (path === undefined && scopes.length > 1)
      throw invalid('diff needs the option path, since there are several mounts');
    const top = path ?? scopes[0]?.at;
    const patch = new GitPatch(this.link.pool.platform.loop);
    for (const scope of scopes) {
      const { mount, at } = scope;
      if (mount.writer?.log.list().some(([changed]) => isChosen(scope, changed)))
        throw invalid(
          `${mount.display('')} is a writable mount, so the host no longer has what its changes replaced; give the option since a checkpoint`,
        );
      const comparison = new Comparison(mount, volume);
      await mount.root.exclusively(async () => {
        for (const difference of mount.writer ? [] : await comparison.differences()) {
          const name = nameInPatch(joinPath(at, difference.path), top);
          if (isChosen(scope, difference.path)) await patch.add(comparison, difference, name);
        }
      });
    }
    return patch.write(runGit);
  }

  apply(paths: readonly ByteString[] | undefined): Promise<void> {
    return this.#reviewing(paths, async (scopes, volume, outcomes) => {
      const applications: [Scope, Application, Comparison][] = [];
      const conflicts: string[] = [];
      for (const scope of scopes) {
        const [comparison, differences] = await this.#compare(scope, volume, 'apply');
        const chosen = differences.filter(
          (difference) => isChosen(scope, difference.path) || isNeeded(scope, difference),
        );
        for (const { path, isConflict, isImplied } of chosen)
          if (isConflict && (!isImplied || scope.paths.includes(path))) conflicts.push(scope.mount.display(path));
        applications.push([scope, new Application(comparison, chosen), comparison]);
      }
      if (conflicts.length > 0) throw conflictError(conflicts);
      const exclusively = <T>({ mount }: Scope, work: () => Promise<T>): Promise<T> => mount.root.exclusively(work);
      try {
        for (const [scope, application] of applications) await exclusively(scope, () => application.prepare());
        for (const [scope, application, comparison] of applications) {
          const { applied } = application;
          const { mount } = scope.mount.spec;
          await exclusively(scope, () => application.commit()).catch((error) => {
            // What was moved can no longer be read from where it was. The removals that are left stay changes.
            const arrived = comparison.moves.map(([, to]) => to).filter((to) => isChosen(scope, to));
            if (application.isPlaced) outcomes.push([mount, arrived, applied]);
            throw error;
          });
          outcomes.push([mount, scope.paths, applied]);
        }
      } catch (error) {
        const left: string[] = [];
        for (const [scope, application] of applications)
          left.push(...(await exclusively(scope, () => application.abandon())));
        throw withLeftovers(error, left);
      }
    });
  }

  discard(paths: readonly ByteString[] | undefined): Promise<void> {
    return this.#reviewing(paths, async (scopes, volume, outcomes) => {
      for (const scope of scopes) if (!scope.paths.includes('')) await this.#compare(scope, volume, 'discard');
      for (const { mount, paths: roots } of scopes) outcomes.push([mount.spec.mount, roots]);
    });
  }

  /** A lazy file of the option `files` may stand over a mount, and must be loaded before it can be compared or written. */
  async #copyFiles(purpose?: 'review'): Promise<Volume> {
    const { link } = this;
    const volume = await link.copyFiles(purpose);
    const inodes = this.mounts.map(({ spec }) => volume.get(spec.ino));
    for (const { entries } of inodes) for (const ino of entries?.values() ?? []) inodes.push(volume.get(ino));
    const lazy = inodes.filter(({ source }) => source);
    if (lazy.length === 0) return volume;
    if (purpose) await link.request('endReview', [[]]);
    const [at, errno] = (await link.request('loadFiles', [lazy.map(({ ino }) => ino)])) ?? [];
    if (at === undefined || errno === undefined) return this.#copyFiles(purpose);
    const path = byteStringToText(lazy[at].source?.key as ByteString);
    throw new SandboxError('NOT_FOUND', `cannot load ${path}: ${describeErrno(errno).message}`);
  }

  /** Refuses a choice that names nothing, or would take half of a change. */
  async #compare(scope: Scope, volume: Volume, call: string): Promise<[Comparison, Difference[]]> {
    const { mount, paths } = scope;
    const comparison = new Comparison(mount, volume);
    const differences = await mount.root.exclusively(() => comparison.differences());
    await this.#refuseUnknown(scope, differences, call);
    for (const ends of comparison.moves) {
      const isTouched = ends.some((end) => paths.some((root) => isWithin(end, root) || isWithin(root, end)));
      const [from, to] = ends.map((end) => mount.display(end));
      if (isTouched && !ends.every((end) => isChosen(scope, end)))
        throw invalid(`${from} was moved to ${to}, so ${call} needs both or neither`);
    }
    for (const { path, ours, theirs } of differences)
      if (
        ours &&
        theirs &&
        isFolder(ours) !== isFolder(theirs) &&
        !isChosen(scope, path) &&
        paths.some((root) => isWithin(root, path))
      )
        throw invalid(`${mount.display(path)} was replaced, so ${call} needs all of it`);
    return [comparison, differences];
  }

  async #refuseUnknown({ mount, paths }: Scope, differences: readonly Difference[], call: string): Promise<void> {
    const changed = new Set(differences.map(({ path }) => path));
    for (const path of paths.filter(Boolean)) {
      let folder = path;
      while (folder && !mount.reviewed.has(folder)) folder = folderOf(folder);
      if (!folder && !changed.has(path) && !(await mount.root.exclusively(() => mount.view.entryAt(path))))
        throw new SandboxError('NOT_FOUND', `cannot ${call} ${mount.display(path)}: there is no such file or change`);
    }
    for (const path of paths) if (changed.has(path)) mount.reviewed.add(path);
  }

  /** No program can look a mounted name up meanwhile. The kernel then forgets the changes that `outcomes` names. */
  async #reviewing(
    paths: readonly ByteString[] | undefined,
    work: (scopes: Scope[], volume: Volume, outcomes: Outcome[]) => Promise<void>,
  ): Promise<void> {
    const { link } = this;
    const { mark } = link.saves;
    const outcomes: Outcome[] = [];
    const volume = await this.#copyFiles('review');
    try {
      const scopes = this.#scopes(volume, paths);
      const writable = paths && scopes.find(({ mount, at }) => mount.writer && paths.some((path) => isBelow(path, at)));
      if (writable)
        throw invalid(`${writable.mount.display('')} is a writable mount, whose changes are on the host already`);
      this.writing = work(
        scopes.filter(({ mount }) => !mount.writer),
        volume,
        outcomes,
      );
      await this.writing;
    } finally {
      await link.request('endReview', [outcomes]);
    }
    const unsaved = link.saves.failureSince(mark);
    if (unsaved) throw unsaved;
  }

  /** Each path belongs to the innermost mount that holds it, and takes in the mounts below it. */
  #scopes(volume: Volume, paths: readonly ByteString[] | undefined): Scope[] {
    const scopes = this.mounts.map((mount) => ({
      mount,
      at: pathOf(volume, volume.get(mount.spec.ino)) as ByteString,
      paths: paths ? ([] as ByteString[]) : [''],
    }));
    for (const path of paths ?? []) {
      const below = scopes.filter(({ at }) => isBelow(at, path));
      const around = scopes.filter(({ at }) => isBelow(path, at)).sort((a, b) => b.at.length - a.at.length)[0];
      if (!around && below.length === 0) throw invalid(`${byteStringToText(path)} is in no mount`);
      for (const scope of below) scope.paths.push('');
      if (around && around.at !== path) around.paths.push(path.slice(around.at.length + 1));
    }
    return scopes.filter((scope) => scope.paths.length > 0);
  }
}

/** A new folder on the way to what is chosen. */
const isNeeded = ({ paths }: Scope, { path, ours, theirs }: Difference): boolean =>
  isFolder(ours) && !theirs && paths.some((root) => isWithin(root, path));
