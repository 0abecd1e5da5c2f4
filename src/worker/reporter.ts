import { flattenJournal } from '../fs/formats/flat-journal.ts';
import { takeCounts } from '../kernel/coverage.ts';
import type { Update } from '../protocol/slot.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';
import { JournalPace } from './journal-pace.ts';

/** A sandbox waits for a busy host after sending this much, so that the host never has much to deal with at once. */
const MAX_UNREAD_BYTES = 4 * 1024 * 1024;

/** Makes the message that ends a sandbox's turn: its events, and the changes that must go with them. */
export class Reporter {
  /** The host may act on one of the events as a result. */
  hasResult = false;
  readonly #journalPace: JournalPace;
  #askedToCatchUp = false;
  #reportedQuiet = true;

  constructor(readonly sandbox: HostedSandbox) {
    this.#journalPace = new JournalPace(sandbox.slot.loop, sandbox.kernel.volume, () => sandbox.turn());
  }

  get hostIsBehind(): boolean {
    return this.sandbox.outbox.sentBytes > MAX_UNREAD_BYTES;
  }

  flush(stillBusy: boolean): void {
    const { sandbox } = this;
    const { kernel, outbox, live, repeatable } = sandbox;
    const atRest = !stillBusy && !kernel.sources.pending && !repeatable?.holder;
    const quiet =
      kernel.processes.size + sandbox.sockets.ends.size + sandbox.unfetched.size === 0 &&
      (this.hasResult || !stillBusy);
    const isNeeded = this.hasResult || quiet;
    if (isNeeded && kernel.coverage) {
      const scripts = takeCounts(quiet ? kernel.coverage.splice(0) : kernel.coverage);
      if (scripts.length > 0) outbox.add(['ask', 0, 'addCoverage', [scripts]]);
    }
    const isStored = sandbox.settings.live === true && live.pause !== 'resuming';
    const isDue = isNeeded || this.#journalPace.isDue(atRest, isStored ? live.patchAt : undefined);
    const batch = kernel.mounts?.channel.takeBatch(isDue || atRest || !outbox.empty);
    // What is moved out of a mount must be safe in the host's copy before it is removed there.
    const journal =
      isDue || batch?.some(([, operation]) => operation === 'remove') ? kernel.volume.takeJournal() : undefined;
    const patch = isStored && (journal || (isDue && live.hasChanges)) ? live.takePatch() : undefined;
    if (journal || patch) this.#journalPace.sent(!isNeeded);
    this.hasResult = false;
    if (outbox.empty && !journal && !patch && !batch && (!quiet || this.#reportedQuiet)) return;
    this.#reportedQuiet = quiet;
    if (patch) outbox.handOver(patch);
    const [events, transfer] = outbox.take(journal);
    const carried = quiet ? sandbox.carried : undefined;
    const elapsed = repeatable && kernel.clock.monotonic();
    sandbox.post(
      [sandbox.id, events, journal && flattenJournal(journal), carried, batch, patch, elapsed] satisfies Update,
      transfer,
    );
  }

  /** Asks well before the sandbox has to wait, so that both work at once. Returns whether it has asked. */
  letHostCatchUp(): boolean {
    const { sentBytes } = this.sandbox.outbox;
    if (sentBytes < MAX_UNREAD_BYTES / 2 || this.#askedToCatchUp) return false;
    this.#askedToCatchUp = true;
    this.sandbox.ask('catchUp', [], () => {
      this.#askedToCatchUp = false;
      this.sandbox.outbox.sentBytes -= sentBytes;
    });
    return true;
  }

  close(): void {
    this.#journalPace.close();
  }
}
