import { PID_MAX } from '../base/constants.ts';
import { EIO } from '../base/errno.ts';
import { disposedError, restoredError, SandboxError, type SandboxErrorCode } from '../base/errors.ts';
import { flattenJournal, restoreJournal } from '../fs/formats/flat-journal.ts';
import type { Journal } from '../fs/journal.ts';
import type { Volume } from '../fs/volume.ts';
import type { MountAnswers } from '../kernel/mounts/messages.ts';
import type { Programs } from '../programs/packages.ts';
import type { ResumedJob } from '../protocol/live.ts';
import type { Carried, HostEvent, HostServices, JobSpec, SandboxSettings, Update } from '../protocol/slot.ts';
import { TRANSFER_FROM_BYTES } from '../protocol/slot.ts';
import type { ArgumentsOf, ResultOf, SlotCall } from '../worker/calls.ts';
import { type JobListener, JobTable } from './job-table.ts';
import { SaveGate } from './save-gate.ts';
import type { SlotHandle, Tenant } from './slot-handle.ts';
import type { SlotPool } from './slot-pool.ts';
import { Stay } from './stay.ts';
import { Watchdogs } from './watchdogs.ts';

const MOVE_MS_PER_BYTE = 1e-6;
const MOVE_MS_PER_FILE = 0.004;

/** These go on with something that is under way, and would mean nothing to a restored sandbox. */
const CONTINUATION = /^(answer|failLoad|endReview|finish|commandRequests|moreRows|resume|carryOn|socket\w+)$/;

/** What a service throws if the calls that need its answer should fail. Any other rejection is only a program's EIO. */
export class LoadFailure extends Error {
  code: SandboxErrorCode = 'NOT_FOUND';
}

/** The host's end of one sandbox. It keeps the copy of the files from which the sandbox can start again in any slot. */
export class SandboxLink implements Tenant {
  /** Each hears every journal, before the results that came with it. */
  readonly journalListeners = new Set<(journal: Journal, files: Volume) => void>();
  /** Each hears when the sandbox's processes are gone without a word from the slot. */
  readonly lossListeners = new Set<(loss: SandboxError) => void>();
  readonly saves = new SaveGate();
  /** For a live store: what each session's next command must be told in place of running, by the session's name. */
  notices = new Map<string, string>();
  /** Called when a restore has opened the sandbox again, ahead of any other call. It must resume these. */
  restored: ((patches: Uint8Array) => void) | undefined;
  /** A deterministic sandbox's clock, as of its last message. */
  elapsed = 0;
  disposed = false;
  #stay: Stay | undefined;
  #carried: Carried | undefined;
  #hasProcesses = false;
  /** Why background processes ended while there was no job to hear of it. */
  #untoldLoss: string | undefined;
  #nextId = 1;
  /** The calls that wait to see whether a restore or a move goes ahead. */
  #held: (() => void)[] | undefined;
  readonly #watchdogs = new Watchdogs();
  readonly #requests = new Map<number, { resolve(value: never): void; reject(loss: SandboxError): void }>();
  readonly #jobs = new JobTable();

  constructor(
    readonly pool: SlotPool,
    readonly programs: Programs,
    readonly settings: SandboxSettings,
    readonly services: HostServices,
    /** Kept only until the sandbox has opened, unless it is journaled. */
    public files: Volume | undefined,
  ) {}

  get slot(): SlotHandle | undefined {
    return this.#stay?.slot;
  }

  /** Differs each time that the sandbox starts again. */
  get placement(): number {
    return this.#stay?.placement ?? 0;
  }

  /** As of the last time that the sandbox had no process. */
  get carried(): Carried | undefined {
    return this.#carried;
  }

  /** A copy of the files as they are now. For a review, no program can look up a mounted name until `endReview`. */
  copyFiles(purpose?: 'review'): Promise<Volume> {
    return new Promise((resolve, reject) => {
      const copied = (copy: Volume | undefined): void => resolve(copy ?? (this.files as Volume).fork());
      this.call('copyFiles', [purpose], copied, reject);
    });
  }

  /** Makes the changes that a copy from `copyFiles` has recorded. No process may have run since. */
  async addFiles(journal: Journal): Promise<void> {
    this.files?.apply(journal);
    await this.request('addFiles', [flattenJournal(journal)]);
  }

  /** Whether it could leave a slot in which others are at work, but only with its processes. */
  get isCrowdedWithProcesses(): boolean {
    const isFree = !this.#held && this.#requests.size === 0 && !this.saves.busy;
    return this.#hasProcesses && this.#stay?.hasActiveNeighbour === true && isFree;
  }

  /** A free slot, if waiting in its own would cost more than the move. */
  betterSlot(own = this.slot as SlotHandle): SlotHandle | undefined {
    const usage = this.files?.usage;
    const moveMs = usage && this.#stay ? usage.bytes * MOVE_MS_PER_BYTE + usage.files * MOVE_MS_PER_FILE : 0;
    return usage && this.pool.betterThan(own, moveMs);
  }

  /** Opens it for processes that were saved when it had `carried`. They must be resumed next. */
  openLive(carried: Carried, slot = this.pool.choose()): void {
    this.#carry(carried);
    this.#openIn(slot, true);
  }

  /** For a fork, which the slot has opened. */
  join(slot: SlotHandle, placement: number, carried: Carried): void {
    this.#carry(carried);
    this.#stay = new Stay(slot, this, placement);
  }

  /** For a restore: fails the calls under way, and opens it again with other files. */
  startOver(files: Volume, carried: Carried): void {
    this.#failAll(restoredError, true);
    // The store reads this very volume.
    if (this.settings.journaled) this.files?.become(files);
    else this.files = files.forkWithOrphans();
    this.#untoldLoss = undefined;
    this.openLive(carried);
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

  /** Listens to a job that was resumed. Nobody waits for it yet. */
  adoptJob({ id, kind }: ResumedJob, listener: JobListener): number {
    this.#jobs.add(id, listener, kind === 'shell', false);
    return id;
  }

  /** Makes the host keep a copy from now on, and so hear journals, where it had no other need to. */
  keepCopy(): void {
    const started = (copy: Volume | undefined): void => {
      this.files ??= copy;
    };
    if (!this.files) this.call('copyFiles', ['keep'], started, () => {});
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
      this.#stay?.call(id, name, args, transfer);
      this.#requests.set(id, { resolve, reject });
      this.#account();
    };
    if (this.#held && CONTINUATION.test(name)) make();
    else this.whenFree(make, reject);
  }

  /** For calls about something that is under way. If the sandbox has lost its slot, that is over anyway. */
  send<Name extends SlotCall>(name: Name, ...args: ArgumentsOf<Name>): void {
    if (this.#held && !CONTINUATION.test(name)) this.#held.push(() => this.send(name, ...args));
    else this.#stay?.call(0, name, args);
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
      this.#jobs.add(id, listener, spec.terminal?.keyboard === true, true);
      this.#stay?.call(0, 'start', [id, spec], transfer);
      this.#account();
    };
    this.whenFree(start, listener.lost);
    return id;
  }

  /** A job that nobody waits for, such as an idle session, does not keep Node running. */
  setAwaited(id: number, awaited: boolean): void {
    this.#jobs.setAwaited(id, awaited);
    this.#account();
  }

  /** Stores a session's notice, so that it is not lost if the sandbox is closed before the next command. */
  keepNotice(session: string, notice: string | undefined): void {
    if (!this.settings.live || this.notices.get(session) === notice) return;
    if (notice === undefined) this.notices.delete(session);
    else this.notices.set(session, notice);
    this.request('setNotices', [[...this.notices]]).catch(() => {});
  }

  /** Kills a job. Its listener hears the end of it, whatever has become of the slot. */
  stopJob(id: number): void {
    this.send('stop', id);
    this.watchWorker(() =>
      this.#jobs.take(id)?.lost(new SandboxError('CRASHED', "the sandbox's slot has lost track of the call")),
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
    this.#watchdogs.set(id, slot);
    this.call('ping', [], stopWatching, stopWatching);
  }

  /** Calls fail at once. What the processes have written is still saved. */
  async dispose(): Promise<void> {
    const { saves } = this;
    const isBusy = this.#hasProcesses || this.#jobs.size + this.#requests.size > 0 || saves.busy;
    if (this.slot && isBusy && (saves.store || this.settings.mounts?.some(({ writable }) => writable))) {
      this.#failAll(disposedError, false);
      const finished = this.request('finish', []).catch(() => {});
      this.watchWorker();
      this.disposed = true;
      await finished;
    }
    this.disposed = true;
    this.files = undefined;
    this.#failAll(disposedError, true);
    await saves.idle();
  }

  workerLost(reason: string): void {
    if (this.#hasProcesses && this.#jobs.size === 0) this.#untoldLoss = reason;
    this.#failAll(() => new SandboxError('CRASHED', `the sandbox's worker was lost: ${reason}`), true);
  }

  update(update: Update): void {
    const [placement, events, flat, , batch, patch] = update;
    this.#watchdogs.hear(events);
    this.saves.pass(() => {
      if (placement !== this.placement) return;
      const { files } = this;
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
    if (placement === this.placement) this.#stay?.call(0, 'mountAnswers', [answers], large);
  }

  #deliver([placement, events, , quiet, , , elapsed = 0]: Update): void {
    if (placement !== this.placement) return;
    this.elapsed = elapsed;
    this.#hasProcesses = !quiet;
    this.#carried = quiet ?? this.#carried;
    for (const event of events) if (this.placement === placement) this.#handle(event);
    this.#account();
  }

  #handle(event: HostEvent): void {
    switch (event[0]) {
      case 'job':
        this.#jobs.tell(event[1], event[2], event.slice(3));
        break;
      case 'reply': {
        const request = this.#requests.get(event[1]);
        this.#requests.delete(event[1]);
        request?.resolve(event[2] as never);
        break;
      }
      case 'ask': {
        const [, request, service, args] = event;
        const placement = this.placement;
        const answer = (value: unknown): unknown =>
          request && this.placement === placement && this.send('answer', request, value);
        (this.services[service] as (...args: unknown[]) => Promise<unknown>)(...args).then(answer, (error) =>
          error instanceof LoadFailure && this.placement === placement ? this.#failLoad(request, error) : answer(EIO),
        );
        break;
      }
      case 'broke':
        this.#failAll(() => new SandboxError('CRASHED', `the sandbox's kernel failed: ${event[1]}`), false);
    }
  }

  #failLoad(request: number, { code, message, cause }: LoadFailure): void {
    const tell = (jobs: number[]): void => {
      for (const id of jobs) this.#jobs.listenerOf(id)?.loadFailed(new SandboxError(code, message, { cause }));
    };
    this.call('failLoad', [request], tell, () => {});
  }

  /** Makes sure that the sandbox is open in a slot. Before work, an idle one moves rather than wait behind another. */
  #place(forWork: boolean): void {
    if (this.disposed) throw disposedError();
    let slot = this.slot ?? this.pool.choose();
    const idle = !this.#hasProcesses && this.#jobs.size + this.#requests.size === 0;
    if (forWork && idle && this.files && !this.saves.busy) {
      this.#account();
      slot = this.betterSlot(slot) ?? slot;
    }
    if (slot !== this.slot) this.#openIn(slot, false);
  }

  /** The processes that are to be resumed may have files open that have no name. */
  #openIn(slot: SlotHandle, withOrphans: boolean): void {
    this.#leaveSlot();
    this.#stay = new Stay(slot, this);
    const { settings } = this;
    const files = this.files as Volume;
    // A store may be reading them.
    if (!this.saves.busy && !withOrphans) files.dropOrphans();
    const opening = {
      settings,
      toolset: slot.describe(this.programs),
      carried: this.#carried,
      notices: [...this.notices],
    };
    this.#stay.open(opening, files.wholeJournals(withOrphans));
    if (!settings.journaled) this.files = undefined;
  }

  #carry(carried: Carried): void {
    this.#carried = carried;
    this.elapsed = carried.elapsed;
  }

  #leaveSlot(): void {
    this.#hasProcesses = false;
    if (this.#stay) this.saves.kernelLeft();
    this.#stay?.end();
    this.#stay = undefined;
  }

  /** Each call gets an error of its own, to which it adds its output. */
  #failAll(loss: () => SandboxError, leaveSlot: boolean): void {
    const requests = [...this.#requests.values()];
    const jobs = this.#jobs.takeAll();
    this.#requests.clear();
    if (leaveSlot) this.#leaveSlot();
    for (const listener of this.lossListeners) listener(loss());
    for (const request of requests) request.reject(loss());
    for (const job of jobs) job.lost(loss());
  }

  #account(): void {
    const working = this.#jobs.isAwaited;
    this.#stay?.report(working || this.#requests.size > 0, working || (this.#hasProcesses && this.#jobs.size === 0));
  }
}
