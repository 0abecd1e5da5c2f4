import type { ByteString } from '../../base/bytes.ts';
import { O_DIRECTORY, O_PATH } from '../../base/constants.ts';
import type { Errno } from '../../base/errno.ts';
import type { Inode } from '../../fs/inode.ts';
import type { Location } from '../../fs/locate.ts';
import type { MountedNames } from '../../fs/mounted.ts';
import type { Caller, OpenFile } from '../files/open-file.ts';
import { Channel, type MountServices } from './channel.ts';
import type { Applied, MountSpec } from './messages.ts';
import type { Mount } from './mount.ts';
import { OrdinaryMount } from './ordinary-mount.ts';
import { WritableMount } from './writable-mount.ts';

/** The kernel's side of a sandbox's mounts. It hands each call to the mount that it is for. */
export class Mounts implements MountedNames {
  readonly channel: Channel;
  readonly #mounts = new Map<ByteString, Mount>();
  /** While the host applies or discards changes, no name can be looked up. */
  #review: { readonly startedAt: number; end?: () => void } | undefined;

  constructor(
    readonly kernel: MountServices,
    specs: readonly MountSpec[],
  ) {
    this.channel = new Channel(kernel);
    for (const spec of specs)
      this.#mounts.set(spec.mount, new (spec.writable ? WritableMount : OrdinaryMount)(this.channel, spec));
    this.channel.beforeSending = (): void => {
      for (const mount of this.#mounts.values()) mount.openTheUnopened();
    };
  }

  /** The mount that an inode is in. */
  around(inode: Inode): Mount | undefined {
    const folder: Inode | undefined = inode.origin || inode.isDirectory ? inode : this.kernel.volume.get(inode.parent);
    return folder?.origin && this.#mounts.get(folder.origin.mount);
  }

  /** New work must see what the host has changed. `isUnderWay` says whose earlier work has not ended. */
  callBegan(isUnderWay: (author: object) => boolean): void {
    this.channel.expire();
    this.channel.resume(isUnderWay);
    for (const mount of this.#mounts.values())
      if (mount instanceof WritableMount) mount.growth.bytes = mount.growth.files = 0;
  }

  find(caller: Caller, folder: Inode, name: ByteString, rest: ByteString): Inode | undefined | Errno {
    return this.#awaitReview(caller) || this.#of(folder).find(caller, folder, name, rest);
  }

  namesIn(caller: Caller, folder: Inode): ByteString[] | Errno {
    return this.#awaitReview(caller) || this.#of(folder).namesIn(caller, folder);
  }

  spelling(location: Location): ByteString {
    return this.#of(location.directory).spelling(location);
  }

  create(caller: Caller, location: Location, mode: number, target: ByteString): Errno | 0 {
    return this.#of(location.directory).create(caller, location, mode, target);
  }

  link(caller: Caller, inode: Inode, location: Location): Errno | 0 {
    return this.#of(location.directory).link(caller, inode, location);
  }

  remove(caller: Caller, location: Location): Errno | 0 {
    const mount = this.around(location.directory);
    return this.#mayDestroy(caller, mount) || (mount?.remove(caller, location) ?? 0);
  }

  rename(caller: Caller, from: Location, to: Location, mayReplace: boolean): Errno | 0 {
    const mount = this.around(from.directory);
    return (to.inode ? this.#mayDestroy(caller, mount) : 0) || (mount?.rename(caller, from, to, mayReplace) ?? 0);
  }

  /** The answer to an opening that the host has made or a conflict forbids. Otherwise it goes on as usual. */
  beforeOpening(caller: Caller, location: Location, flags: number): OpenFile | Errno | undefined {
    const outcome = this.channel.outcomeFor(caller);
    if (outcome !== undefined) return outcome || caller.call?.opening;
    const mount = this.around(location.directory);
    if (!(mount instanceof OrdinaryMount) || flags & (O_PATH | O_DIRECTORY)) return undefined;
    return mount.contest(location, mount.spelling(location)) || undefined;
  }

  /** For a regular file that exists. Undefined if it is in no mount and may be opened. */
  open(caller: Caller, inode: Inode, flags: number, truncate: boolean): OpenFile | Errno | undefined {
    const mount = this.around(inode);
    return (
      (truncate && inode.size > 0 && this.beforeCutting(caller, inode)) || mount?.open(caller, inode, flags, truncate)
    );
  }

  /** Zero once an inode's attributes are those that it will keep. */
  settle(caller: Caller, inode: Inode): Errno | 0 {
    return this.around(inode)?.view.unanswered.has(inode.ino) ? this.channel.awaitBatch(caller) : 0;
  }

  beforeCutting(caller: Caller, inode: Inode): Errno | 0 {
    return this.#mayDestroy(caller, this.around(inode));
  }

  beginReview(): void {
    this.#review ??= { startedAt: this.kernel.clock.realtime() };
  }

  #awaitReview(caller: Caller): Errno | 0 {
    const review = this.#review;
    if (!review) return 0;
    return caller.needs('a review', (finish) => {
      review.end = (): void => finish(0);
    });
  }

  endReview(
    outcomes: readonly (readonly [mount: ByteString, paths: readonly ByteString[], applied?: Applied])[],
  ): void {
    const review = this.#review;
    for (const [mount, paths, applied] of outcomes)
      (this.#mounts.get(mount) as OrdinaryMount).forget(paths, applied, review?.startedAt);
    this.#review = undefined;
    review?.end?.();
  }

  #of(folder: Inode): Mount {
    return this.#mounts.get(folder.origin?.mount as ByteString) as Mount;
  }

  /** The host keeps the order of what is done on writable mounts. Anywhere else, a removal must wait for their writes. */
  #mayDestroy(caller: Caller, mount: Mount | undefined): Errno | 0 {
    return mount?.spec.writable ? 0 : this.channel.mayDestroy(caller);
  }
}
