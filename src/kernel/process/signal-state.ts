import { LAST_SIGNAL, SIGCHLD, SIGCONT, SIGKILL, SIGSTOP, SIGTTOU, SIGURG, SIGWINCH } from '../../base/constants.ts';
import { check, type Fields, type Saved } from '../state/saved.ts';

/** Bit N - 1 stands for signal N. */
export interface SignalSet {
  readonly low: number;
  readonly high: number;
}

export const NO_SIGNALS: SignalSet = { low: 0, high: 0 };
export const setOf = (signal: number): SignalSet =>
  signal > 32 ? { low: 0, high: 1 << (signal - 33) } : { low: 1 << (signal - 1), high: 0 };
export const union = (a: SignalSet, b: SignalSet): SignalSet => ({ low: a.low | b.low, high: a.high | b.high });
export const without = (a: SignalSet, b: SignalSet): SignalSet => ({ low: a.low & ~b.low, high: a.high & ~b.high });
export const includes = (set: SignalSet, signal: number): boolean =>
  (((signal > 32 ? set.high : set.low) >>> (signal - 1)) & 1) === 1;

const UNBLOCKABLE = union(setOf(SIGKILL), setOf(SIGSTOP));

export const SIG_DFL = 0;
export const SIG_IGN = 1;
export const SA_NOCLDSTOP = 1;
export const SA_NOCLDWAIT = 2;
const SA_NODEFER = 0x40000000;
const SA_RESETHAND = 0x80000000;

export interface SignalAction {
  /** SIG_DFL, SIG_IGN or the program's own pointer. */
  readonly handler: number;
  readonly flags: number;
  readonly mask: SignalSet;
}

/** The fields of `siginfo_t` that we fill. */
export interface SignalInfo {
  readonly signal: number;
  readonly code: number;
  readonly senderPid: number;
  readonly senderUid: number;
  readonly status: number;
  /** The only thread that may take it. */
  tid?: number;
}

/** One thread's. */
export interface SignalMasks {
  tid: number;
  blocked: SignalSet;
  /** The mask from before a call such as sigsuspend replaced it. */
  saved: SignalSet | undefined;
}

const isFor = ({ tid }: SignalInfo, masks: SignalMasks): boolean => tid === undefined || tid === masks.tid;
export const mayTake = (info: SignalInfo, masks: SignalMasks): boolean =>
  isFor(info, masks) && !includes(masks.blocked, info.signal);

export interface Delivery extends SignalInfo {
  readonly action: SignalAction;
  readonly maskToRestore: SignalSet;
}

export type Disposition = 'ignore' | 'handle' | 'stop' | 'terminate';

const DEFAULT_ACTION: SignalAction = { handler: SIG_DFL, flags: 0, mask: NO_SIGNALS };
const IGNORE_ACTION: SignalAction = { ...DEFAULT_ACTION, handler: SIG_IGN };
const ALL_DEFAULT: readonly SignalAction[] = new Array(LAST_SIGNAL + 1).fill(DEFAULT_ACTION);

export const maskIn = (saved: Saved): SignalSet =>
  without({ low: saved.word('low'), high: saved.word('high') }, UNBLOCKABLE);

export const isStopSignal = (signal: number): boolean => signal >= SIGSTOP && signal <= SIGTTOU;

/** One process's actions and pending signals, as the thread that runs sees them. */
export class SignalState {
  #actions = ALL_DEFAULT;
  #ownsActions = false;
  /** In the order of their numbers. */
  pending: SignalInfo[] = [];

  constructor(public masks: SignalMasks) {}

  get ownPending(): SignalInfo[] {
    return this.pending.filter((info) => isFor(info, this.masks));
  }

  get mask(): SignalSet {
    return this.masks.blocked;
  }

  set mask(mask: SignalSet) {
    this.masks.blocked = mask.low & UNBLOCKABLE.low ? without(mask, UNBLOCKABLE) : mask;
  }

  /** The first pending signal that is not blocked and has this disposition. */
  next(disposition: Disposition, masks = this.masks): SignalInfo | undefined {
    if (this.pending.length === 0) return undefined;
    return this.pending.find((info) => mayTake(info, masks) && this.disposition(info.signal) === disposition);
  }

  blocks(signal: number): boolean {
    return includes(this.masks.blocked, signal);
  }

  action(signal: number): SignalAction {
    return this.#actions[signal];
  }

  setAction(signal: number, action: SignalAction): void {
    this.#ownActions()[signal] = action;
    if (this.pending.length > 0 && this.disposition(signal) === 'ignore') this.discard((other) => other === signal);
  }

  disposition(signal: number): Disposition {
    const { handler } = this.#actions[signal];
    if (handler !== SIG_DFL) return handler === SIG_IGN ? 'ignore' : 'handle';
    if (signal === SIGCHLD || signal === SIGCONT || signal === SIGURG || signal === SIGWINCH) return 'ignore';
    return isStopSignal(signal) ? 'stop' : 'terminate';
  }

  /** A signal that is pending already is not counted twice. */
  add(info: SignalInfo): void {
    if (this.pending.some(({ signal, tid }) => signal === info.signal && tid === info.tid)) return;
    this.pending.push(info);
    if (this.pending.length > 1) this.pending.sort((a, b) => a.signal - b.signal);
  }

  discard(matches: (signal: number) => boolean): void {
    this.pending = this.pending.filter(({ signal }) => !matches(signal));
  }

  take(info: SignalInfo): void {
    this.pending.splice(this.pending.indexOf(info), 1);
  }

  forgetThread(tid: number): void {
    this.pending = this.pending.filter((info) => info.tid !== tid);
  }

  /** For a process's only thread. */
  renumberThread(tid: number): void {
    this.masks.tid = tid;
    for (const info of this.pending) info.tid &&= tid;
  }

  replaceMaskForCall(mask: SignalSet): void {
    this.masks.saved ??= this.masks.blocked;
    this.mask = mask;
  }

  restoreMask(): void {
    this.masks.blocked = this.masks.saved ?? this.masks.blocked;
    this.masks.saved = undefined;
  }

  /** Takes the next signal that has a handler, and blocks what that handler must not see. */
  takeForHandler(): Delivery | undefined {
    const info = this.next('handle');
    if (!info) return undefined;
    const { signal, code, senderPid, senderUid, status } = info;
    const action = this.#actions[signal];
    const maskToRestore = this.masks.saved ?? this.masks.blocked;
    this.masks.saved = undefined;
    this.take(info);
    this.mask = union(this.masks.blocked, action.flags & SA_NODEFER ? action.mask : union(action.mask, setOf(signal)));
    if (action.flags & SA_RESETHAND) this.setAction(signal, DEFAULT_ACTION);
    return { signal, code, senderPid, senderUid, status, action, maskToRestore };
  }

  inherit(parent: SignalState): void {
    this.#actions = parent.#actions;
    parent.#ownsActions = false;
    this.masks.blocked = parent.mask;
  }

  resetForExec(): void {
    const before = this.#actions;
    this.#actions = ALL_DEFAULT;
    this.#ownsActions = false;
    for (let signal = 1; before !== ALL_DEFAULT && signal <= LAST_SIGNAL; signal++) {
      if (before[signal].handler === SIG_IGN) this.#ownActions()[signal] = IGNORE_ACTION;
    }
  }

  save(): Fields {
    const actions = this.#actions.flatMap((action, signal) =>
      action === DEFAULT_ACTION ? [] : [{ ...action, signal }],
    );
    return { actions, pending: this.pending };
  }

  revive(saved: Saved): void {
    const signalIn = (holder: Saved): number => holder.int('signal', 1, LAST_SIGNAL);
    for (const action of saved.records('actions')) {
      const [handler, flags] = [action.word('handler'), action.word('flags')];
      check(!includes(UNBLOCKABLE, signalIn(action)), 'a signal that cannot be caught has an action');
      this.setAction(signalIn(action), { handler, flags, mask: maskIn(action.record('mask')) });
    }
    for (const info of saved.records('pending')) {
      const [code, senderPid, senderUid, status] = ['code', 'senderPid', 'senderUid', 'status'].map((key) =>
        info.word(key),
      );
      this.add({ signal: signalIn(info), code, senderPid, senderUid, status, tid: info.numberIfAny('tid') });
    }
  }

  #ownActions(): SignalAction[] {
    if (!this.#ownsActions) this.#actions = this.#actions.slice();
    this.#ownsActions = true;
    return this.#actions as SignalAction[];
  }
}
