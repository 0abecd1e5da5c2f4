import { byteStringToText } from '../base/bytes.ts';
import { PID_MAX } from '../base/constants.ts';
import { EIO } from '../base/errno.ts';
import {
  disposedError,
  invalid,
  messageOf,
  restoredError,
  SandboxError,
  type SandboxErrorCode,
} from '../base/errors.ts';
import { nextTask } from '../base/slices.ts';
import { flattenJournal, restoreJournal } from '../fs/formats/flat-journal.ts';
import { layOver } from '../fs/image/lay-over.ts';
import type { Journal } from '../fs/journal.ts';
import type { Volume } from '../fs/volume.ts';
import type { MountAnswers } from '../kernel/mounts/messages.ts';
import type { Programs } from '../programs/packages.ts';
import type { Resumed, ResumedJob, Resuming } from '../protocol/live.ts';
import { clockIn } from '../protocol/patches.ts';
import type {
  Carried,
  HostEvent,
  HostServices,
  JobEvents,
  JobSpec,
  Order,
  SandboxSettings,
  Update,
} from '../protocol/slot.ts';
import { TRANSFER_FROM_BYTES } from '../protocol/slot.ts';
import type { ArgumentsOf, ResultOf, SlotCall } from '../worker/calls.ts';
import { SaveGate } from './save-gate.ts';
import type { SlotHandle, Tenant } from './slot-handle.ts';
import type { SlotPool } from './slot-pool.ts';
import { resumeError } from './snapshots.ts';

/** A worker that answers nothing for this long, twice over, after being told to stop something, is ended. */
const WATCHDOG_MS = 2500;
const MOVE_MS_PER_BYTE = 1e-6;
const MOVE_MS_PER_FILE = 0.004;
/** More would hold both slots for too long. */
const MAX_MOVED_BYTES = 32 * 1024 * 1024;
/** A sandbox with processes tries to move no more often than this. */
const STAY_MS = 250;

const moveMsOf = ({ usage }: Volume): number => usage.bytes * MOVE_MS_PER_BYTE + usage.files * MOVE_MS_PER_FILE;

/** These go on with something that is under way, and would mean nothing to a restored sandbox. */
const CONTINUATION = /^(answer|failLoad|endReview|finish|commandRequests|moreRows|resume|carryOn|socket\w+)$/;

/** A sandbox as it was at one moment. Nothing changes it. */
export interface Moment {
  readonly files: Volume;
  readonly carried: Carried;
  /** The processes. */
  readonly patches: Uint8Array;
}

/** What goes with a restore, outside the sandbox's own files. Both steps run while no change can reach a mount. */
export interface RestoreSteps {
  /** If it fails, the sandbox goes on as it was. `files` is the host's copy, if it keeps one. */
  prepare(files: Volume | undefined): Promise<void>;
  /** The sandbox has been restored, and its store has been told. */
  commit(): Promise<void>;
}

export interface JobListener extends Partial<JobEvents> {
  /** The first process has ended and nothing holds the output open. Nothing follows this or `lost`. */
  finished(): void;
  lost(loss: SandboxError): void;
  /** A program or file that one of its processes needs cannot be fetched, which no script could explain. */
  loadFailed(error: SandboxError): void;
}

interface RunningJob {
  readonly listener: JobListener;
  /** The exit and the ends of the output streams that have yet to come. */
  pendingEvents: number;
  awaited: boolean;
}

/** What a service throws if the calls that need its answer should fail. Any other rejection is only a program's EIO. */
export class LoadFailure extends Error {
  code: SandboxErrorCode = 'NOT_FOUND';
}

let nextPlacement = 1;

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
  #slot: SlotHandle | undefined;
  /** New for each stay in a slot, so that messages from an earlier one are dropped. */
  #placement = 0;
  #carried: Carried | undefined;
  #hasProcesses = false;
  /** Why background processes ended while there was no job to hear of it. */
  #untoldLoss: string | undefined;
  #active = false;
  #waiting = false;
  #disposed = false;
  #nextId = 1;
  #staysUntil = 0;
  /** The calls that wait until the slot has all the files. */
  #backlog: Parameters<SlotHandle['post']>[] | undefined;
  /** The calls that wait to see whether a restore or a move goes ahead. */
  #held: (() => void)[] | undefined;
  /** By the number of the request whose answer calls each off. */
  readonly #watchdogs = new Map<number, () => void>();
  readonly #requests = new Map<number, { resolve(value: never): void; reject(loss: SandboxError): void }>();
  readonly #jobs = new Map<number, RunningJob>();

  constructor(
    readonly pool: SlotPool,
    readonly programs: Programs,
    readonly settings: SandboxSettings,
    readonly services: HostServices,
    /** Kept only until the sandbox has opened, unless it is journaled. */
    private files: Volume | undefined,
  ) {}

  /** Opens it for processes that were saved when it had `carried`. `resume` must follow. */
  openLive(carried: Carried): void {
    this.#carried = carried;
    this.#openIn(this.pool.choose(), true);
  }

  get slot(): SlotHandle | undefined {
    return this.#slot;
  }

  /** Differs each time that the sandbox starts again. */
  get placement(): number {
    return this.#placement;
  }

  /** As of the last time that the sandbox had no process. */
  get carried(): Carried | undefined {
    return this.#carried;
  }

  /** A copy of the files as they are now. For a review, no program can look up a mounted name until `endReview`. */
  copyFiles(purpose?: 'review'): Promise<Volume> {
    return new Promise((resolve, reject) => {
      const copied = (copy: Volume | undefined): void => resolve(copy ?? (this.files as Volume).fork());
      this.#request('copyFiles', [purpose], copied, reject);
    });
  }

  /** Makes the changes that a copy from `copyFiles` has recorded. No process may have run since. */
  async addFiles(journal: Journal): Promise<void> {
    this.files?.apply(journal);
    await this.request('addFiles', [flattenJournal(journal)]);
  }

  /** `taken` is called at the very moment. With `outlasts`, another release may come to read it. */
  checkpoint<T>(taken: (moment: Moment) => T, outlasts = false): Promise<T> {
    return new Promise((resolve, reject) => {
      const answered = ({ files, ...rest }: ResultOf<'save'>): void => {
        this.send('carryOn');
        resolve(taken({ ...rest, files: files ?? (this.files as Volume).forkWithOrphans() }));
      };
      this.send('pause');
      this.#request('save', [outlasts], answered, reject);
    });
  }

  /** Gives the sandbox its processes: those of `patches`, or of a live fork. They stand still until `carryOn` is sent. */
  async resume(patches: Uint8Array | undefined, how: Resuming): Promise<Resumed> {
    const firstJob = this.#nextId;
    this.#nextId += PID_MAX;
    const outcome = await this.request('resume', [patches, how, firstJob]);
    if ('refusal' in outcome) throw resumeError(outcome, this.settings.limits);
    return outcome;
  }

  /** Listens to a job that was resumed. Nobody waits for it yet. */
  adoptJob({ id, kind }: ResumedJob, listener: JobListener): number {
    this.#jobs.set(id, { listener, pendingEvents: kind === 'shell' ? 2 : 3, awaited: false });
    return id;
  }

  /** Fails the calls under way, and opens the sandbox again as it was at `moment`. Later calls wait for that. */
  restore(moment: Moment, steps: RestoreSteps): Promise<void> {
    const work = async (held: (() => void)[]): Promise<void> => {
      try {
        await steps.prepare(this.files);
        if (this.#disposed) throw disposedError();
        this.#reopen(moment);
      } finally {
        this.#held = undefined;
        for (const call of held) call();
      }
      // The store comes first, as in any other save.
      try {
        await this.saves.store?.save(undefined, moment.patches);
      } finally {
        await steps.commit();
      }
    };
    return new Promise((resolve, reject) =>
      this.#whenFree(() => {
        const held: (() => void)[] = [];
        this.#held = held;
        resolve(this.saves.hold(() => work(held)));
      }, reject),
    );
  }

  /** Makes the host keep a copy from now on, and so hear journals, where it had no other need to. */
  keepCopy(): void {
    const started = (copy: Volume): void => {
      this.files ??= copy;
    };
    if (!this.files) this.#request('copyFiles', ['keep'], started, () => {});
  }

  request<Name extends SlotCall>(
    name: Name,
    args: ArgumentsOf<Name>,
    transfer?: Transferable[],
  ): Promise<ResultOf<Name>> {
    return new Promise((resolve, reject) => this.#request(name, args, resolve, reject, transfer));
  }

  /** For calls about something that is under way. If the sandbox has lost its slot, that is over anyway. */
  send<Name extends SlotCall>(name: Name, ...args: ArgumentsOf<Name>): void {
    if (this.#held && !CONTINUATION.test(name)) this.#held.push(() => this.send(name, ...args));
    else this.#post(['call', this.#placement, 0, name, args]);
  }

  startJob(spec: JobSpec, listener: JobListener, transfer?: Transferable[]): number {
    const reason = this.#untoldLoss;
    this.#untoldLoss = undefined;
    if (reason !== undefined && !this.#disposed)
      throw new SandboxError(
        'CRASHED',
        `nothing was run: the background processes were lost with their worker: ${reason}`,
      );
    const id = this.#nextId++;
    const start = (): void => {
      this.#place(true);
      this.#jobs.set(id, { listener, pendingEvents: spec.terminal?.keyboard ? 2 : 3, awaited: true });
      this.#post(['call', this.#placement, 0, 'start', [id, spec]], transfer);
      this.#account();
    };
    this.leaveCrowdedSlot();
    this.#whenFree(start, listener.lost);
    return id;
  }

  /** Before work, a sandbox with processes moves rather than wait behind another. Calls are held meanwhile. */
  leaveCrowdedSlot(): void {
    const { files, pool, saves } = this;
    const from = this.#slot;
    if (!from || from.activeSandboxes <= Number(this.#active) || !this.#hasProcesses || !files) return;
    const now = pool.platform.loop.preciseNow();
    // The host's handles on mounted files could not go along.
    if (this.#held || this.#requests.size > 0 || saves.busy || this.settings.mounts || now < this.#staysUntil) return;
    const to = pool.betterThan(from, moveMsOf(files));
    if (!to) return;
    this.#staysUntil = now + STAY_MS;
    const leaving = this.request('leave', [MAX_MOVED_BYTES]);
    const held: (() => void)[] = [];
    this.#held = held;
    void this.#move(leaving, to).finally(() => {
      this.#held = undefined;
      for (const call of held) call();
    });
  }

  /** A job that nobody waits for, such as an idle session, does not keep Node running. */
  setAwaited(id: number, awaited: boolean): void {
    const job = this.#jobs.get(id);
    if (job) job.awaited = awaited;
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
    this.watchWorker(() => {
      const job = this.#jobs.get(id);
      if (this.#jobs.delete(id))
        job?.listener.lost(new SandboxError('CRASHED', "the sandbox's slot has lost track of the call"));
    });
  }

  /** Ends the worker unless it shows soon that it is still listening. That is the last way to stop a program. */
  watchWorker(answered?: () => void): void {
    const slot = this.#slot;
    this.#held?.push(() => this.watchWorker(answered));
    if (this.#held || !slot?.inWorker) return;
    const { after } = slot.platform.loop;
    // The second wait lets an answer in that was held up because the host itself was busy.
    const waitAgain = (): void => {
      cancel = after(WATCHDOG_MS, () => slot.end('it stopped answering'), false);
    };
    let cancel = after(WATCHDOG_MS, waitAgain, false);
    const id = this.#nextId;
    this.#watchdogs.set(id, () => cancel());
    const stopWatching = (): void => {
      cancel();
      this.#watchdogs.delete(id);
      answered?.();
    };
    this.#request('ping', [], stopWatching, stopWatching);
  }

  /** An independent sandbox with the same files, in the same slot. `opened` is called at the very moment of the copy. */
  fork(
    programs: Programs,
    settings: SandboxSettings,
    services: HostServices,
    isLive: boolean,
    opened: (copy: SandboxLink) => void,
  ): Promise<void> {
    const placement = nextPlacement++;
    const toolset = programs === this.programs ? undefined : programs.toolset;
    const start = (resolve: () => void, reject: (error: SandboxError) => void): void => {
      const forked = (carried: ResultOf<'fork'>): void => {
        if (typeof carried === 'string') {
          reject(invalid(`the fork needs the command that brings ${byteStringToText(carried)}, which has other files`));
          return;
        }
        const files = settings.journaled ? (layOver(this.files as Volume, programs.image.inodes) as Volume) : undefined;
        if (!isLive) files?.dropOrphans();
        const copy = new SandboxLink(this.pool, programs, settings, services, files);
        copy.#carried = carried;
        copy.elapsed = carried.elapsed;
        copy.#settle(this.#slot as SlotHandle, placement);
        opened(copy);
        resolve();
      };
      if (isLive) this.send('pause');
      this.#request('fork', [placement, settings, toolset, isLive], forked, (loss) => {
        slot.post(['close', placement]);
        reject(loss);
      });
      const slot = this.#slot as SlotHandle;
    };
    return new Promise((resolve, reject) => this.#whenFree(() => start(resolve, reject), reject));
  }

  /** Calls fail at once. What the processes have written is still saved. */
  async dispose(): Promise<void> {
    const { saves } = this;
    const isBusy = this.#hasProcesses || this.#jobs.size + this.#requests.size > 0 || saves.busy;
    if (this.#slot && isBusy && (saves.store || this.settings.mounts?.some(({ writable }) => writable))) {
      this.#failAll(disposedError, false);
      const finished = this.request('finish', []).catch(() => {});
      this.watchWorker();
      this.#disposed = true;
      await finished;
    }
    this.#disposed = true;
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
    // The worker is alive, however long a store keeps its answer waiting.
    if (this.#watchdogs.size > 0) for (const [kind, id] of events) if (kind === 'reply') this.#watchdogs.get(id)?.();
    this.saves.pass(() => {
      if (placement !== this.#placement) return;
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
    if (placement === this.#placement) this.#post(['call', placement, 0, 'mountAnswers', [answers]], large);
  }

  #post(order: Order, transfer?: Transferable[]): void {
    if (this.#backlog) this.#backlog.push([order, transfer]);
    else this.#slot?.post(order, transfer);
  }

  #deliver([placement, events, , quiet, , , elapsed = 0]: Update): void {
    if (placement !== this.#placement) return;
    this.elapsed = elapsed;
    this.#hasProcesses = !quiet;
    this.#carried = quiet ?? this.#carried;
    for (const event of events) if (this.#placement === placement) this.#handle(event);
    this.#account();
  }

  #handle(event: HostEvent): void {
    switch (event[0]) {
      case 'job':
        this.#handleJobEvent(event[1], event[2], event.slice(3));
        break;
      case 'reply': {
        const request = this.#requests.get(event[1]);
        this.#requests.delete(event[1]);
        request?.resolve(event[2] as never);
        break;
      }
      case 'ask': {
        const [, request, service, args] = event;
        const placement = this.#placement;
        const answer = (value: unknown): unknown =>
          request && this.#placement === placement && this.send('answer', request, value);
        (this.services[service] as (...args: unknown[]) => Promise<unknown>)(...args).then(answer, (error) =>
          error instanceof LoadFailure && this.#placement === placement ? this.#failLoad(request, error) : answer(EIO),
        );
        break;
      }
      case 'broke':
        this.#failAll(() => new SandboxError('CRASHED', `the sandbox's kernel failed: ${event[1]}`), false);
    }
  }

  #failLoad(request: number, { code, message, cause }: LoadFailure): void {
    const tell = (jobs: number[]): void => {
      for (const id of jobs) this.#jobs.get(id)?.listener.loadFailed(new SandboxError(code, message, { cause }));
    };
    this.#request('failLoad', [request], tell, () => {});
  }

  #handleJobEvent(id: number, name: keyof JobEvents, args: unknown[]): void {
    const job = this.#jobs.get(id);
    if (!job) return;
    (job.listener[name] as ((...args: unknown[]) => void) | undefined)?.(...args);
    if (name === 'exited' || name === 'outputEnded') job.pendingEvents--;
    if ((name === 'refused' || job.pendingEvents === 0) && this.#jobs.delete(id)) job.listener.finished();
  }

  #request(
    name: SlotCall,
    args: unknown[],
    resolve: (value: never) => void,
    reject: (loss: SandboxError) => void,
    transfer?: Transferable[],
  ): void {
    const make = (): void => {
      this.#place(false);
      const id = this.#nextId++;
      this.#post(['call', this.#placement, id, name, args], transfer);
      this.#requests.set(id, { resolve, reject });
      this.#account();
    };
    if (this.#held && CONTINUATION.test(name)) make();
    else this.#whenFree(make, reject);
  }

  /** Makes a call now, or once a restore has gone ahead or failed. The sandbox may have been disposed by then. */
  #whenFree(call: () => void, fail: (error: SandboxError) => void): void {
    if (this.#held) this.#held.push(() => (this.#disposed ? fail(disposedError()) : this.#whenFree(call, fail)));
    else call();
  }

  #reopen({ files, carried, patches }: Moment): void {
    this.#failAll(restoredError, true);
    // The store reads this very volume.
    if (this.settings.journaled) this.files?.become(files);
    else this.files = files.forkWithOrphans();
    this.#carried = carried;
    this.elapsed = carried.elapsed;
    this.#untoldLoss = undefined;
    this.#openIn(this.pool.choose(), true);
    // Ahead of the calls that are held, so that the listeners hear what those change.
    if (this.journalListeners.size > 0) this.#held?.unshift(() => this.keepCopy());
    this.#held?.unshift(() => this.restored?.(patches));
  }

  /** Makes sure that the sandbox is open in a slot. Before work, an idle one moves rather than wait behind another. */
  #place(forWork: boolean): void {
    if (this.#disposed) throw disposedError();
    let slot = this.#slot ?? this.pool.choose();
    const idle = !this.#hasProcesses && this.#jobs.size + this.#requests.size === 0;
    if (forWork && idle && this.files && !this.saves.busy) {
      this.#account();
      slot = this.pool.betterThan(slot, this.#slot ? moveMsOf(this.files) : 0) ?? slot;
    }
    if (slot !== this.#slot) this.#openIn(slot, false);
  }

  /** The processes that are to be resumed may have files open that have no name. */
  #openIn(slot: SlotHandle, withOrphans: boolean): void {
    this.#leaveSlot();
    this.#settle(slot, nextPlacement++);
    const { settings } = this;
    const files = this.files as Volume;
    // A store may be reading them.
    if (!this.saves.busy && !withOrphans) files.dropOrphans();
    const journals = files.wholeJournals(withOrphans);
    const first = journals.next();
    const opening = {
      settings,
      toolset: slot.describe(this.programs),
      files: flattenJournal(first.value),
      carried: this.#carried,
      notices: [...this.notices],
      allowance: slot.allowance,
    };
    slot.post(['open', this.#placement, opening]);
    if (!settings.journaled) this.files = undefined;
    if (!first.done) void this.#sendRest(slot, journals);
  }

  async #move(leaving: Promise<Uint8Array | undefined>, to: SlotHandle): Promise<void> {
    const patches = await leaving.catch(() => undefined);
    if (!patches || !this.#slot) return;
    if (!to.alive) return this.send('carryOn');
    this.#carried = { ...clockIn(patches).carried, faults: this.#carried?.faults };
    this.#openIn(to, true);
    await this.resume(patches, 'move').then(
      () => this.send('carryOn'),
      (error) => this.#slot === to && this.workerLost(`it could not take the processes: ${messageOf(error)}`),
    );
  }

  /** Many files go in parts, so that neither thread is held for long. Calls wait behind them. */
  async #sendRest(slot: SlotHandle, journals: Iterator<Journal, Journal>): Promise<void> {
    const placement = this.#placement;
    const backlog: Parameters<SlotHandle['post']>[] = [];
    this.#backlog = backlog;
    for (let isLast = false; !isLast; ) {
      await nextTask(slot.platform.loop);
      if (placement !== this.#placement) return;
      const { value, done = false } = journals.next();
      slot.post(['call', placement, 0, 'addFiles', [flattenJournal(value)]]);
      isLast = done;
    }
    this.#backlog = undefined;
    for (const [order, transfer] of backlog) slot.post(order, transfer);
  }

  #settle(slot: SlotHandle, placement: number): void {
    this.#slot = slot;
    this.#placement = placement;
    slot.tenants.set(placement, this);
  }

  #leaveSlot(): void {
    this.#hasProcesses = false;
    this.#report(false, false);
    if (this.#slot) this.saves.kernelLeft();
    this.#backlog = undefined;
    this.#slot?.post(['close', this.#placement]);
    this.#slot?.tenants.delete(this.#placement);
    this.#slot = undefined;
    this.#placement = 0;
  }

  /** Each call gets an error of its own, to which it adds its output. */
  #failAll(loss: () => SandboxError, leaveSlot: boolean): void {
    const requests = [...this.#requests.values()];
    const jobs = [...this.#jobs.values()];
    this.#requests.clear();
    this.#jobs.clear();
    if (leaveSlot) this.#leaveSlot();
    for (const listener of this.lossListeners) listener(loss());
    for (const request of requests) request.reject(loss());
    for (const job of jobs) job.listener.lost(loss());
  }

  /** Keeps the slot's counts of who is waiting and who is working up to date. */
  #account(): void {
    let working = false;
    for (const job of this.#jobs.values()) working ||= job.awaited;
    this.#report(working || this.#requests.size > 0, working || (this.#hasProcesses && this.#jobs.size === 0));
  }

  #report(waiting: boolean, active: boolean): void {
    if (waiting !== this.#waiting) this.#slot?.addWaiters(waiting ? 1 : -1);
    if (active !== this.#active) this.#slot?.addActive(active ? 1 : -1);
    this.#waiting = waiting;
    this.#active = active;
  }
}
