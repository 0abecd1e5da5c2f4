import type { Volume } from '../fs/volume.ts';
import type { Carried } from '../protocol/slot.ts';
import type { KeptFiles } from './kept-files.ts';
import type { Moment } from './moments.ts';
import type { SandboxLink } from './sandbox-link.ts';
import type { SlotHandle } from './slot-handle.ts';
import { Stay } from './stay.ts';

const MOVE_MS_PER_BYTE = 1e-6;
const MOVE_MS_PER_FILE = 0.004;

/** Where a sandbox is open, and all that the host keeps so that it can open again in any slot. */
export class Residence {
  stay: Stay | undefined;
  hasProcesses = false;
  kept: KeptFiles | undefined;
  /** As of the last time that the sandbox had no process. */
  carried: Carried | undefined;
  /** A deterministic sandbox's clock, as of its last message. */
  elapsed = 0;
  /** For a live store: what each session's next command must be told in place of running, by the session's name. */
  notices = new Map<string, string>();

  constructor(
    readonly link: SandboxLink,
    /** Kept only until the sandbox has opened, unless it is journaled. */
    public files: Volume | undefined,
  ) {}

  /** A message brings `quiet` if the sandbox has no process. */
  hear(quiet: Carried | undefined, elapsed: number): void {
    this.elapsed = elapsed;
    this.hasProcesses = !quiet;
    this.carried = quiet ?? this.carried;
  }

  /** A free slot, if waiting in its own would cost more than the move. */
  betterSlot(own: SlotHandle, hasFiles = this.stay !== undefined): SlotHandle | undefined {
    const usage = this.files?.usage;
    const moveMs = usage && hasFiles ? usage.bytes * MOVE_MS_PER_BYTE + usage.files * MOVE_MS_PER_FILE : 0;
    return usage && this.link.pool.betterThan(own, moveMs);
  }

  /** The processes that are to be resumed may have files open that have no name. */
  open(slot: SlotHandle, withOrphans = false, keptAs?: number): void {
    const { link, carried } = this;
    const { settings } = link;
    this.leave();
    this.stay = new Stay(slot, link);
    const files = this.files as Volume;
    // A store may be reading them.
    if (!link.saves.busy && !withOrphans) files.dropOrphans();
    const opening = { settings, toolset: slot.describe(link.programs), carried, notices: [...this.notices] };
    this.stay.open(opening, keptAs ?? files.wholeJournals(withOrphans));
    if (!settings.journaled) this.files = undefined;
  }

  /** Opens it for processes that were saved when it had `carried`. They must be resumed next. */
  openLive(carried: Carried, slot = this.link.pool.choose(), keptAs?: number): void {
    this.#carry(carried);
    this.open(slot, true, keptAs);
  }

  /** For a fork, which the slot has opened. */
  join(slot: SlotHandle, placement: number, carried: Carried): void {
    this.#carry(carried);
    this.stay = new Stay(slot, this.link, placement);
  }

  /** For a restore: opens it again with other files. */
  startOver({ files, carried, keptAs }: Moment): void {
    // The store reads this very volume.
    if (this.link.settings.journaled) this.files?.become(files);
    else this.files = files.forkWithOrphans();
    const keeper = this.kept?.slotOf(keptAs);
    const slot = keeper && (this.betterSlot(keeper, true) ?? keeper);
    this.openLive(carried, slot, slot && slot === keeper ? keptAs : undefined);
  }

  leave(): void {
    this.hasProcesses = false;
    if (this.stay) this.link.saves.kernelLeft();
    this.stay?.end();
    this.stay = undefined;
  }

  /** Stores a session's notice, so that it is not lost if the sandbox is closed before the next command. */
  keepNotice(session: string, notice: string | undefined): void {
    const { link, notices } = this;
    if (!link.settings.live || notices.get(session) === notice) return;
    if (notice === undefined) notices.delete(session);
    else notices.set(session, notice);
    link.request('setNotices', [[...notices]]).catch(() => {});
  }

  #carry(carried: Carried): void {
    this.carried = carried;
    this.elapsed = carried.elapsed;
  }
}
