import { Sandbox, type SandboxOptions, type Session } from 'hermitsh';
import { type DurableStorage, durableStore } from './durable-store.ts';
import { type Creation, type SandboxHost, withCreation } from './host.ts';
import { badRequest, duplicateName, lostSession, unknownName } from './refusals.ts';

/** Written once the first files are stored, so it also says that the sandbox exists. */
const SETTINGS_KEY = 'hermitsh:settings';
const MAX_SETTINGS_LENGTH = 128 * 1024;
/** An object is not told when it is evicted, so it frees its sandbox before that can happen. */
const IDLE_MS = 60_000;

/** The one sandbox of a Durable Object. It is in memory while it is in use, and in storage always. */
export class DurableHost implements SandboxHost {
  #sandbox: Sandbox | undefined;
  /** The names that have had a shell in this life of the sandbox. Those of every life are in hermitsh_sessions. */
  readonly #sessions = new Set<string>();
  #users = 0;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;
  #lastStep: Promise<unknown> = Promise.resolve();

  constructor(
    readonly storage: DurableStorage,
    readonly options: () => SandboxOptions,
  ) {}

  create(name: string, creation: Creation, entry?: string): Promise<void> {
    return this.#inTurn(async () => {
      const { storage } = this;
      if (await storage.get(SETTINGS_KEY)) throw duplicateName(name);
      const settings = JSON.stringify({ env: creation.env, entry });
      if (settings.length > MAX_SETTINGS_LENGTH)
        throw badRequest(`env may take at most ${MAX_SETTINGS_LENGTH} characters`);
      // An earlier attempt may have been cut short.
      await storage.deleteAll();
      this.#sandbox = await this.#start(creation).catch(async (error) => {
        await storage.deleteAll();
        throw error;
      });
      await storage.put(SETTINGS_KEY, settings);
      this.#restIfIdle();
    });
  }

  async use<T>(name: string, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    this.#users++;
    clearTimeout(this.#idleTimer);
    try {
      return await work(
        await this.#inTurn(async () => (this.#sandbox ??= await this.#start(await this.#settings(name)))),
      );
    } finally {
      this.#users--;
      this.#restIfIdle();
    }
  }

  async session(sandbox: Sandbox, name: string): Promise<Session> {
    if (this.#sessions.has(name)) return sandbox.session(name);
    const { sql } = this.storage;
    sql.exec('CREATE TABLE IF NOT EXISTS hermitsh_sessions (name TEXT PRIMARY KEY)');
    const [lost] = [...sql.exec('DELETE FROM hermitsh_sessions WHERE name = ? RETURNING name', name)];
    if (lost) throw lostSession(name);
    const session = await sandbox.session(name);
    sql.exec('INSERT OR IGNORE INTO hermitsh_sessions VALUES (?)', name);
    this.#sessions.add(name);
    return session;
  }

  remove(name: string): Promise<string | undefined> {
    return this.#inTurn(async () => {
      const { entry } = await this.#settings(name);
      await this.#stop();
      await this.storage.deleteAll();
      return entry;
    });
  }

  async #settings(name: string): Promise<Creation & { entry?: string }> {
    const settings = await this.storage.get(SETTINGS_KEY);
    if (!settings) throw unknownName(name);
    return JSON.parse(settings as string);
  }

  async #start(creation: Creation): Promise<Sandbox> {
    const options = this.options();
    if (options.store)
      throw new Error("a SandboxObject's sandboxOptions can have no store: it uses the object's storage");
    return Sandbox.create({ ...withCreation(options, creation), store: durableStore(this.storage) });
  }

  async #stop(): Promise<void> {
    const sandbox = this.#sandbox;
    this.#sandbox = undefined;
    this.#sessions.clear();
    clearTimeout(this.#idleTimer);
    // With no request to tell of a background job's write that failed, it goes to the log.
    await sandbox?.dispose().catch(console.error);
  }

  #restIfIdle(): void {
    clearTimeout(this.#idleTimer);
    if (this.#users === 0 && this.#sandbox)
      this.#idleTimer = setTimeout(() => this.#inTurn(() => this.#stop()), IDLE_MS);
  }

  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#lastStep.then(step);
    this.#lastStep = result.catch(() => {});
    return result;
  }
}
