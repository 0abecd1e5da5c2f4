import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runtime, Sandbox, SandboxOptions, Session } from 'hermitsh';
import { KeptSandbox } from '../server/kept-sandbox.ts';
import { duplicateName, Refusal, tooManySandboxes, unknownName } from '../server/refusals.ts';
import { type Creation, type ListingRegistry, withCreation } from '../server/registry.ts';
import { lockFile } from '../stores/file-lock.ts';
import { LabelledStore } from './labelled-store.ts';
import { UsageError } from './usage.ts';

const IDLE_MS = 30_000;
/** Beyond so many that rest in memory, the one that has rested longest leaves. */
const MAX_RESTING = 64;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Some disks ignore case, and Windows keeps names such as `con` to itself. */
const stemOf = (name: string): string => `sandbox-${name.replace(/[A-Z]/g, (letter) => `+${letter.toLowerCase()}`)}`;
const FILE_NAME = /^sandbox-((?:[a-z0-9._-]|\+[a-z])+)\.(store|alarm|store\.new)$/;
const nameOf = (encoded: string): string => encoded.replace(/\+./g, ([, letter]) => letter.toUpperCase());

type Label = Pick<Creation, 'env'>;

interface Entry {
  readonly kept: KeptSandbox;
  /** Whether its store is there. */
  exists: boolean;
  /** The creations and removals that are under way. */
  changes: number;
  timer?: NodeJS.Timeout;
}

/** A server's sandboxes, each in a file of one folder. A second file says when one has to be woken. */
export class DataFolder implements ListingRegistry {
  readonly #entries = new Map<string, Entry>();
  readonly #resting = new Set<Entry>();
  /** So that many jobs which are due at a restart do not all come into memory at once. */
  #lastAlarm: Promise<void> = Promise.resolve();
  #isClosed = false;

  static async open(
    path: string,
    runtime: Runtime,
    options: SandboxOptions,
    maxSandboxes: number,
  ): Promise<DataFolder> {
    const unusable = ({ message }: Error): never => {
      throw new UsageError(`cannot keep sandboxes in ${path}: ${message}`, 1);
    };
    await mkdir(path, { recursive: true, mode: 0o700 }).catch(unusable);
    const unlock =
      (await lockFile(join(path, 'server')).catch(unusable)) ?? unusable(new Error('another server has it'));
    const folder = new DataFolder(path, runtime, options, maxSandboxes, unlock);
    await folder.#survey().catch(unusable);
    return folder;
  }

  private constructor(
    readonly path: string,
    readonly runtime: Runtime,
    readonly options: SandboxOptions,
    readonly maxSandboxes: number,
    readonly unlock: () => Promise<void>,
  ) {}

  list(): string[] {
    return [...this.#entries].flatMap(([name, { exists }]) => (exists ? [name] : []));
  }

  async create(name: string, creation: Creation): Promise<void> {
    if (!this.#entries.has(name) && this.#entries.size >= this.maxSandboxes) throw tooManySandboxes(this.maxSandboxes);
    const entry = this.#entries.get(name) ?? this.#add(name);
    const make = async (): Promise<Sandbox> => {
      if (entry.exists) throw duplicateName(name);
      const store = await LabelledStore.read<Label>(this.#file(name, 'store'));
      // Its file has been put there since the server started.
      entry.exists = store.label !== undefined;
      if (entry.exists) await store.close().then(() => Promise.reject(duplicateName(name)));
      const sandbox = await this.#start(store, creation).catch(async (error) => {
        await rm(this.#file(name, 'store'), { force: true });
        throw error;
      });
      entry.exists = true;
      return sandbox;
    };
    await this.#change(name, entry, () => entry.kept.create(make));
  }

  async use<T>(name: string, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    const entry = this.#get(name);
    this.#resting.delete(entry);
    return entry.kept.use(work);
  }

  session(sandbox: Sandbox, name: string): Promise<Session> {
    return sandbox.session(name);
  }

  async remove(name: string): Promise<undefined> {
    const entry = this.#get(name);
    const erase = async (): Promise<void> => {
      if (!entry.exists) throw unknownName(name);
      await rm(this.#file(name, 'store'), { force: true });
      entry.exists = false;
    };
    await this.#change(name, entry, () => entry.kept.remove(erase));
  }

  /** Stores what is in memory. The alarms' files stay, for the next server. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
    for (const { timer } of this.#entries.values()) clearTimeout(timer);
    await this.runtime.dispose().finally(this.unlock);
  }

  async #survey(): Promise<void> {
    const files = (await readdir(this.path)).flatMap((file) => {
      const [, encoded, kind] = FILE_NAME.exec(file) ?? [];
      return kind ? [{ path: join(this.path, file), name: nameOf(encoded), kind }] : [];
    });
    for (const { name, kind } of files) if (kind === 'store') this.#add(name).exists = true;
    for (const { path, name, kind } of files.filter(({ kind }) => kind !== 'store')) {
      const entry = kind === 'alarm' && this.#entries.get(name);
      // A date that a crash has cut short is an earlier one.
      if (entry) this.#arm(entry, Number(await readFile(path, 'latin1')) || 0);
      else await rm(path);
    }
  }

  #add(name: string): Entry {
    const kept: KeptSandbox = new KeptSandbox({
      idleMs: IDLE_MS,
      open: () => (entry.exists ? this.#reopen(name) : Promise.reject(unknownName(name))),
      setAlarm: (date) => {
        if (!kept.isInMemory) this.#resting.delete(entry);
        this.#arm(entry, date);
        const file = this.#file(name, 'alarm');
        if (date === undefined) return rm(file, { force: true });
        // One that is in memory may have work at any time, so the next server opens it at once.
        return writeFile(file, String(kept.isInMemory ? 0 : date), { mode: 0o600 });
      },
      rested: () => this.#rested(entry),
    });
    const entry: Entry = { kept, exists: false, changes: 0 };
    this.#entries.set(name, entry);
    return entry;
  }

  #get(name: string): Entry {
    const entry = this.#entries.get(name);
    if (!entry) throw unknownName(name);
    return entry;
  }

  /** A name has one entry for as long as anything is done to it, so that those things happen in turn. */
  async #change(name: string, entry: Entry, work: () => Promise<void>): Promise<void> {
    entry.changes++;
    await work().finally(() => --entry.changes === 0 && !entry.exists && this.#entries.delete(name));
  }

  /** A store that cannot be opened is the server's fault, and is left as it is. */
  async #reopen(name: string): Promise<Sandbox> {
    try {
      const store = await LabelledStore.read<Label>(this.#file(name, 'store'), `${stemOf(name)}.store`);
      if (store.label) return await this.#start(store, store.label);
      await store.close();
      throw new Error('its file is empty or gone');
    } catch (error) {
      const { code, message } = error as Refusal;
      const reason = `cannot open the sandbox ${JSON.stringify(name)}: ${message}`;
      throw code === 'LIMIT' ? new Refusal(422, code, reason) : new Refusal(500, 'CRASHED', reason);
    }
  }

  #start(store: LabelledStore<Label>, creation: Creation): Promise<Sandbox> {
    store.label = { env: creation.env };
    return this.runtime.create({ ...withCreation(this.options, creation), store, live: true }).catch(async (error) => {
      await store.close();
      throw error;
    });
  }

  #rested(entry: Entry): void {
    this.#resting.add(entry);
    if (this.#resting.size <= MAX_RESTING) return;
    const [oldest] = this.#resting;
    this.#resting.delete(oldest);
    oldest.kept.evict().catch(console.error);
  }

  #arm(entry: Entry, date: number | undefined): void {
    clearTimeout(entry.timer);
    entry.timer = undefined;
    if (date === undefined || this.#isClosed) return;
    const alarm = (): Promise<void> | undefined => (entry.exists && !this.#isClosed ? entry.kept.alarm() : undefined);
    const failed = ({ code, message }: Refusal): void => {
      console.error(`hermitsh: ${message}`);
      if (code !== 'CRASHED') this.#arm(entry, Date.now() + IDLE_MS);
    };
    const ring = (): void => {
      this.#lastAlarm = this.#lastAlarm.then(alarm).catch(failed);
    };
    entry.timer = setTimeout(ring, Math.max(0, Math.min(date - Date.now(), MAX_TIMER_MS)));
  }

  #file(name: string, kind: 'store' | 'alarm'): string {
    return join(this.path, `${stemOf(name)}.${kind}`);
  }
}
