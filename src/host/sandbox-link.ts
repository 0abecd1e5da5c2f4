import { PID_MAX } from '../base/constants.ts';
import { disposedError, restoredError, SandboxError } from '../base/errors.ts';
import { nextTask } from '../base/slices.ts';
import { restoreJournal } from '../fs/formats/flat-journal.ts';
import type { Journal } from '../fs/journal.ts';
import type { JournalParts } from '../fs/journal-parts.ts';
import type { Volume } from '../fs/volume.ts';
import type { MountAnswers } from '../kernel/mounts/messages.ts';
import type { Programs } from '../programs/packages.ts';
import type { HostEvent, HostServices, JobSpec, SandboxSettings, Update } from '../protocol/slot.ts';
import { TRANSFER_FROM_BYTES } from '../protocol/slot.ts';
import type { ArgumentsOf, ResultOf, SlotCall } from '../worker/calls.ts';
import { answerAsk } from './asks.ts';
import { type JobListener, JobTable } from './job-table.ts';
import { journalMessage } from './journal-message.ts';
import type { Line } from './line.ts';
import type { Moment } from './moments.ts';
import { Residence } from './residence.ts';
import { SaveGate } from './save-gate.ts';
import type { SlotHandle, Tenant } from './slot-handle.ts';
import type { SlotPool } from './slot-pool.ts';
import { Watchdogs } from './watchdogs.ts';

/** These go on with something that is under way, and would mean nothing to a restored sandbox. */
const CONTINUATION = /^(answer|failLoad|endReview|finish|commandRequests|moreRows|resume|carryOn|socket\w+)$/;

/** The host's end of one sandbox: it sends the calls, and hears their results and the changes that come with them. */
export class SandboxLink implements Tenant {
  /** Each hears every journal, before the results that came with it. */
  readonly journalListeners = new Set<(journal: Journal, files: Volume) => void>();
  /** Each hears when the sandbox's processes are gone without a word from the slot. */
  readonly lossListeners = new Set<(loss: SandboxError) => void>();
  /** To the workers that run some of its programs. */
  readonly lines = new Set<Line>();
  readonly saves = new SaveGate();
  readonly jobs = new JobTable();
  readonly residence: Residence;
  /** Called when a restore has opened the sandbox again, ahead of any other call. It must resume these. */
  restored: ((patches: Uint8Array) => void) | undefined;
  disposed = false;
  /** Why background processes ended while there was no job to hear of it. */
  #untoldLoss: string | undefined;
  #nextId = 1;
  /** The calls that wait to see whether a restore or a move goes ahead. */
  #held: (() => void)[] | undefined;
  readonly #watchdogs = new Watchdogs();
  readonly #requests = new Map<number, { resolve(value: never): void; reject(loss: SandboxError): void }>();

  constructor(
    readonly pool: SlotPool,
    readonly programs: Programs,
    readonly settings: SandboxSettings,
    readonly services: HostServices,
    files: Volume | undefined,
  ) {
    this.residence = new Residence(this, files);
  }

  get slot(): SlotHandle | undefined {
    return this.residence.stay?.slot;
  }

  /** Differs each time that the sandbox starts again. */
  get placement(): number {
    return this.residence.stay?.placement ?? 0;
  }

  /** A copy of the files as they are now. For a review, no program can look up a mounted name until `endReview`. */
  copyFiles(purpose?: 'review'): Promise<Volume> {
    return new Promise((resolve, reject) => {
      const copied = (copy: Volume | undefined): void => resolve(copy ?? (this.residence.files as Volume).fork());
      this.call('copyFiles', [purpose], copied, reject);
    });
  }

  /** Makes the changes that a copy from `copyFiles` has recorded. No process may have run since. */
  async addFiles(journals: JournalParts): Promise<void> {
    for (let isLast = false; !isLast; ) {
      const { value, done = false } = journals.next();
      this.residence.files?.apply(value);
      const [files, transfer] = journalMessage(value, this.pool.inWorkers);
      await this.request('addFiles', [files], transfer);
      isLast = done;
      if (!isLast) await nextTask(this.pool.platform.loop);
    }
  }

  /** No call is under way but for its jobs, and nothing is being saved. */
  get isFree(): boolean {
    return !this.#held && this.#requests.size === 0 && !this.saves.busy;
  }

  /** For a restore: fails the calls under way, and opens it again with other files. */
  startOver(moment: Moment): void {
    this.#failAll(restoredError, true);
    this.#untoldLoss = undefined;
    this.residence.startOver(moment);
  }

  /** Holds new calls back until the result is called. `first` runs ahead of them. */
  hold(): (first?: () => void) => void {
    const held: (() => void)[] = [];
    this.#held = held;
    return (first) => {
      this.#held = undefined;
      first?.();
      for (const call of held) call();
    };
  }

  /** Makes a call now, or once calls are no longer held. The sandbox may have been disposed by then. */
  whenFree(call: () => void, fail: (error: SandboxError) => void): void {
    if (this.#held) this.#held.push(() => (this.disposed ? fail(disposedError()) : this.whenFree(call, fail)));
    else call();
  }

  /** Gives the first of as many numbers as resumed processes can have jobs. */
  reserveJobNumbers(): number {
    this.#nextId += PID_MAX;
    return this.#nextId - PID_MAX;
  }

  /** Makes the host keep a copy from now on, and so hear journals, where it had no other need to. */
  keepCopy(): void {
    const started = (copy: Volume | undefined): void => {
      this.residence.files ??= copy;
    };
    if (!this.residence.files) this.call('copyFiles', ['keep'], started, () => {});
  }

  request<Name extends SlotCall>(
    name: Name,
    args: ArgumentsOf<Name>,
    transfer?: Transferable[],
  ): Promise<ResultOf<Name>> {
    return new Promise((resolve, reject) => this.call(name, args, resolve, reject, transfer));
  }

  /** As `request`, but `resolve` runs before any later event of the slot is heard. */
  call<Name extends SlotCall>(
    name: Name,
    args: ArgumentsOf<Name>,
    resolve: (value: ResultOf<Name>) => void,
    reject: (loss: SandboxError) => void,
    transfer?: Transferable[],
  ): void {
    const make = (): void => {
      this.#place(false);
      const id = this.#nextId++;
      this.residence.stay?.call(id, name, args, transfer);
      this.#requests.set(id, { resolve, reject });
      this.#account();
    };
    if (this.#held && CONTINUATION.test(name)) make();
    else this.whenFree(make, reject);
  }

  /** For calls about something that is under way. If the sandbox has lost its slot, that is over anyway. */
  send<Name extends SlotCall>(name: Name, ...args: ArgumentsOf<Name>): void {
    if (this.#held && !CONTINUATION.test(name)) this.#held.push(() => this.send(name, ...args));
    else this.residence.stay?.call(0, name, args);
  }

  startJob(spec: JobSpec, listener: JobListener, transfer?: Transferable[]): number {
    const reason = this.#untoldLoss;
    this.#untoldLoss = undefined;
    if (reason !== undefined && !this.disposed)
      throw new SandboxError(
        'CRASHED',
        `nothing was run: the background processes were lost with their worker: ${reason}`,
      );
    const id = this.#nextId++;
    const start = (): void => {
      this.#place(true);
      this.jobs.add(id, listener, spec.terminal?.keyboard === true, true);
      this.residence.stay?.call(0, 'start', [id, spec], transfer);
      this.#account();
    };
    this.whenFree(start, listener.lost);
    return id;
  }

  /** A job that nobody waits for, such as an idle session, does not keep Node running. */
  setAwaited(id: number, awaited: boolean): void {
    this.jobs.setAwaited(id, awaited);
    this.#account();
  }

  /** Kills a job. Its listener hears the end of it, whatever has become of the slot. */
  stopJob(id: number): void {
    this.send('stop', id);
    this.watchWorker(() =>
      this.jobs.take(id)?.lost(new SandboxError('CRASHED', "the sandbox's slot has lost track of the call")),
    );
  }

  /** Ends the worker unless it shows soon that it is still listening. */
  watchWorker(answered?: () => void): void {
    const { slot } = this;
    this.#held?.push(() => this.watchWorker(answered));
    if (this.#held || !slot?.inWorker) return;
    const id = this.#nextId;
    const stopWatching = (): void => {
      this.#watchdogs.callOff(id);
      answered?.();
    };
    for (const line of this.lines) line.watch();
    this.#watchdogs.set(id, slot);
    this.call('ping', [], stopWatching, stopWatching);
  }

  /** Calls fail at once. What the processes have written is still saved. */
  async dispose(): Promise<void> {
    const { saves } = this;
    const isBusy = this.residence.hasProcesses || this.jobs.size + this.#requests.size > 0 || saves.busy;
    if (this.slot && isBusy && (saves.store || this.settings.mounts?.some(({ writable }) => writable))) {
      this.#failAll(disposedError, false);
      const finished = this.request('finish', []).catch(() => {});
      this.watchWorker();
      this.disposed = true;
      await finished;
    }
    this.disposed = true;
    this.residence.files = undefined;
    this.#failAll(disposedError, true);
    this.residence.kept?.releaseAll();
    await saves.idle();
  }

  workerLost(reason: string): void {
    if (this.residence.hasProcesses && this.jobs.size === 0) this.#untoldLoss = reason;
    this.#failAll(() => new SandboxError('CRASHED', `the sandbox's worker was lost: ${reason}`), true);
  }

  update(update: Update): void {
    const [placement, events, flat, , batch, patch] = update;
    this.#watchdogs.hear(events);
    this.saves.pass(() => {
      if (placement !== this.placement) return;
      const { files } = this.residence;
      const journal = flat && files && restoreJournal(flat);
      if (journal) {
        files.apply(journal);
        for (const listener of this.journalListeners) listener(journal, files);
      }
      if (journal || batch || patch)
        this.saves.save(
          journal ?? (patch && files && { removed: [], changed: [], contents: [], nextIno: files.nextIno }),
          patch,
          batch,
          (answers) => this.#answerMounts(placement, answers),
          () => this.#deliver(update),
        );
      else this.#deliver(update);
    });
  }

  #answerMounts(placement: number, answers: MountAnswers): void {
    const large = answers.answers.flatMap((answer) => {
      const { bytes } = (answer ?? {}) as { bytes?: Uint8Array };
      return bytes && bytes.length >= TRANSFER_FROM_BYTES ? [bytes.buffer] : [];
    });
    if (placement === this.placement) this.residence.stay?.call(0, 'mountAnswers', [answers], large);
  }

  #deliver([placement, events, , quiet, , , elapsed = 0]: Update): void {
    if (placement !== this.placement) return;
    this.residence.hear(quiet, elapsed);
    for (const event of events) if (this.placement === placement) this.#handle(event);
    this.#account();
  }

  #handle(event: HostEvent): void {
    switch (event[0]) {
      case 'job':
        this.jobs.tell(event[1], event[2], event.slice(3));
        break;
      case 'reply': {
        const request = this.#requests.get(event[1]);
        this.#requests.delete(event[1]);
        request?.resolve(event[2] as never);
        break;
      }
      case 'ask':
        answerAsk(this, event);
        break;
      case 'broke':
        this.#failAll(() => new SandboxError('CRASHED', `the sandbox's kernel failed: ${event[1]}`), false);
    }
  }

  /** Makes sure that the sandbox is open in a slot. Before work, an idle one moves rather than wait behind another. */
  #place(forWork: boolean): void {
    if (this.disposed) throw disposedError();
    let slot = this.slot ?? this.pool.choose();
    const idle = !this.residence.hasProcesses && this.jobs.size + this.#requests.size === 0;
    if (forWork && idle && this.residence.files && !this.saves.busy) {
      this.#account();
      slot = this.residence.betterSlot(slot) ?? slot;
    }
    if (slot !== this.slot) this.residence.open(slot);
  }

  /** Each call gets an error of its own, to which it adds its output. */
  #failAll(loss: () => SandboxError, leaveSlot: boolean): void {
    const requests = [...this.#requests.values()];
    const jobs = this.jobs.takeAll();
    this.#requests.clear();
    if (leaveSlot) this.residence.leave();
    for (const line of this.lines) line.close();
    for (const listener of this.lossListeners) listener(loss());
    for (const request of requests) request.reject(loss());
    for (const job of jobs) job.lost(loss());
  }

  #account(): void {
    const working = this.jobs.isAwaited;
    this.residence.stay?.report(
      working || this.#requests.size > 0,
      working || (this.residence.hasProcesses && this.jobs.size === 0),
    );
  }
}
