import { byteStringToText } from '../../base/bytes.ts';
import * as is from '../../base/checks.ts';
import { restoredError, SandboxError } from '../../base/errors.ts';
import { resumeProcesses } from '../../host/moments.ts';
import type { Resumed, ResumedJob, Resuming } from '../../protocol/live.ts';
import type { Context, PlaceOptions } from '../context.ts';
import { Execution } from './execution.ts';
import { RESUME } from './job.ts';
import { PAUSE, Session } from './session.ts';
import { type AttachShellOptions, attachShellRules, Shell, type ShellOptions } from './shell.ts';

/** The jobs of a sandbox that can be found again: sessions by name, shells, and all that was resumed. */
export class Attachments {
  lostProcesses: readonly (readonly string[])[] = [];
  readonly #sessions = new Map<string, Session>();
  #recovering: Promise<void>[] = [];
  #shells: Shell[] = [];
  #unattachedShells: ResumedJob[] = [];
  readonly #executions = new Map<number, () => Execution>();
  /** The sessions from before the restores under way, whose objects go on to serve those of the checkpoint. */
  readonly #earlier = new Map<string, Session>();
  readonly #restores = new Set<Promise<unknown>>();
  /** The processes' part of the latest restore. */
  #resuming: Promise<void> | undefined;

  constructor(readonly context: Context) {}

  async session(name: string, place: PlaceOptions): Promise<Session> {
    if (this.#restores.size > 0) await this.#restored();
    const session = this.#sessions.get(name) ?? this.#name(this.#newSession(name)[RESUME]({ place }));
    await session.ready;
    return session;
  }

  /** Waits until each session that was saved by another build has its variables again. */
  async recovered(): Promise<void> {
    await Promise.allSettled(this.#recovering);
  }

  async startShell(options: ShellOptions): Promise<Shell> {
    return this.#add(await Shell.start(this.context, options));
  }

  get lastShell(): Shell | undefined {
    return this.#shells.findLast(({ running }) => running);
  }

  async attachShell(options: AttachShellOptions): Promise<Shell> {
    is.checkOptions('attachShell', options, attachShellRules);
    await this.#restored();
    for (let job = this.#unattachedShells.pop(); job; job = this.#unattachedShells.pop()) {
      const shell = await Shell[RESUME](this.context, options, job);
      if (shell) return this.#add(shell);
    }
    throw new SandboxError('NO_SHELL', 'no shell from before the fork, restore or resume is waiting for a terminal');
  }

  async attach(pid: number | string): Promise<Execution> {
    is.check('the pid', pid, ['a whole number', (value) => /^\d+$/.test(String(value))]);
    await this.#restored();
    const attach = this.#executions.get(Number(pid));
    if (attach) return attach();
    throw new SandboxError(
      'NOT_FOUND',
      `${pid} is no process that spawn or exec started before the fork, restore or resume`,
    );
  }

  /** Gives the sandbox its processes, unless a fork has them `already`. They stand still until the result is called. */
  async resume(patches: Uint8Array | undefined, how: Resuming, already?: Resumed): Promise<() => void> {
    const { link } = this.context;
    const { placement } = link;
    const resumed = already ?? (await resumeProcesses(link, patches, how));
    return () => {
      if (link.placement !== placement) return;
      this.#adopt(resumed);
      // The host learns from a reply that the sandbox has processes, and such a fork has had none.
      if (already) link.request('carryOn', []).catch(() => {});
      else link.send('carryOn');
    };
  }

  /** `restore` opens the sandbox again, unless it fails first. */
  async whileRestoring(restore: () => Promise<void>): Promise<void> {
    const { link } = this.context;
    const sessions = [...this.#sessions.values()];
    const paused = sessions.map((session) => session[PAUSE]());
    const earlierResuming = this.#resuming;
    for (const session of sessions) if (!session.closed) this.#earlier.set(session.name, session);
    link.restored ??= (patches): void => this.#resumeRestored(patches);
    try {
      await this.#track(restore().finally(() => this.#resuming !== earlierResuming && this.#resuming));
    } finally {
      if (this.#restores.size === 0) this.#earlier.clear();
      for (const resume of paused) resume(this.#resuming === earlierResuming ? undefined : restoredError);
    }
  }

  #resumeRestored(patches: Uint8Array): void {
    const { link } = this.context;
    const { placement } = link;
    const failed = (error: SandboxError): void => {
      // A later restore has taken its place.
      if (error.code === 'ABORTED') return;
      if (link.placement === placement) link.workerLost(error.message);
      throw error;
    };
    this.#resuming = this.resume(patches, 'copy').then((carryOn) => carryOn(), failed);
    this.#track(this.#resuming);
  }

  #track<T>(work: Promise<T>): Promise<T> {
    const done = (): unknown => this.#restores.delete(work);
    this.#restores.add(work);
    work.then(done, done);
    return work;
  }

  async #restored(): Promise<void> {
    while (this.#restores.size > 0) await Promise.allSettled(this.#restores);
  }

  #adopt({ jobs, lostProcesses, lostSessions, notices }: Resumed): void {
    this.context.link.residence.notices = new Map(notices);
    const sessionNamed = (name: string): Session => this.#name(this.#earlier.get(name) ?? this.#newSession(name));
    this.lostProcesses = lostProcesses.map((argv) => argv.map(byteStringToText));
    this.#unattachedShells = jobs.filter(({ kind }) => kind === 'shell');
    this.#executions.clear();
    this.#sessions.clear();
    for (const job of jobs) {
      if (job.kind === 'program') this.#executions.set(job.pid, Execution[RESUME](this.context, job));
      else if (job.kind === 'session') sessionNamed(job.name)[RESUME]({ job });
    }
    this.#recovering = lostSessions.map((remains) => sessionNamed(remains.name)[RESUME]({ remains }).ready);
  }

  #newSession(name: string): Session {
    const freeName = (): boolean => this.#sessions.get(name) === session && this.#sessions.delete(name);
    const session: Session = new Session(this.context, name, freeName);
    return session;
  }

  #name(session: Session): Session {
    this.#sessions.set(session.name, session);
    return session;
  }

  #add(shell: Shell): Shell {
    this.#shells = [...this.#shells.filter(({ running }) => running), shell];
    return shell;
  }
}
