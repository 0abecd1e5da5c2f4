import { Sandbox, type SandboxOptions, type Session } from 'hermitsh';
import { type DurableStorage, durableStore } from './durable-store.ts';
import { KeptSandbox } from './kept-sandbox.ts';
import { badRequest, duplicateName, lostSession, unknownName } from './refusals.ts';
import { type Creation, type SandboxRegistry, withCreation } from './registry.ts';

export interface ObjectStorage extends DurableStorage {
  setAlarm(date: number): Promise<void>;
  deleteAlarm(): Promise<void>;
}

/** Written once the first files are stored, so it also says that the sandbox exists. */
const SETTINGS_KEY = 'hermitsh:settings';
const MAX_SETTINGS_LENGTH = 128 * 1024;
/** An object hibernates after ten seconds without an event, and is not told. So it frees its sandbox before that. */
const IDLE_MS = 5000;

/** The one sandbox of a Durable Object. It is in memory while it is in use, and in storage always. */
export class DurableRegistry implements SandboxRegistry {
  readonly #kept: KeptSandbox;
  /** As the last request gave it. An alarm has none, and needs none. */
  #name = '';

  constructor(
    readonly storage: ObjectStorage,
    readonly options: () => SandboxOptions,
  ) {
    this.#kept = new KeptSandbox({
      idleMs: IDLE_MS,
      open: async () => this.#start(await this.#settings()),
      setAlarm: (date) => (date === undefined ? storage.deleteAlarm() : storage.setAlarm(date)),
    });
  }

  create(name: string, creation: Creation, entry?: string): Promise<void> {
    return this.#kept.create(async () => {
      const { storage } = this;
      if (await storage.get(SETTINGS_KEY)) throw duplicateName(name);
      const settings = JSON.stringify({ env: creation.env, entry });
      if (settings.length > MAX_SETTINGS_LENGTH)
        throw badRequest(`env may take at most ${MAX_SETTINGS_LENGTH} characters`);
      // An earlier attempt may have been cut short.
      await storage.deleteAll();
      const sandbox = await this.#start(creation).catch(async (error) => {
        await storage.deleteAll();
        throw error;
      });
      await storage.put(SETTINGS_KEY, settings);
      return sandbox;
    });
  }

  use<T>(name: string, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    this.#name = name;
    return this.#kept.use(work);
  }

  /** Version 0.1 stored only the names of sessions. */
  async session(sandbox: Sandbox, name: string): Promise<Session> {
    const rows = (query: string, ...values: unknown[]): number => [...this.storage.sql.exec(query, ...values)].length;
    const isLost =
      rows("SELECT 1 FROM sqlite_master WHERE name = 'hermitsh_sessions'") > 0 &&
      rows('DELETE FROM hermitsh_sessions WHERE name = ? RETURNING name', name) > 0;
    if (isLost) throw lostSession(name);
    return sandbox.session(name);
  }

  remove(name: string): Promise<string | undefined> {
    this.#name = name;
    return this.#kept.remove(async () => {
      const { entry } = await this.#settings();
      await this.storage.deleteAll();
      return entry;
    });
  }

  async alarm(): Promise<void> {
    if (await this.storage.get(SETTINGS_KEY)) await this.#kept.alarm();
  }

  async #settings(): Promise<Creation & { entry?: string }> {
    const settings = await this.storage.get(SETTINGS_KEY);
    if (!settings) throw unknownName(this.#name);
    return JSON.parse(settings as string);
  }

  async #start(creation: Creation): Promise<Sandbox> {
    const options = this.options();
    if (options.store)
      throw new Error("a SandboxObject's sandboxOptions can have no store: it uses the object's storage");
    return Sandbox.create({ ...withCreation(options, creation), store: durableStore(this.storage), live: true });
  }
}
