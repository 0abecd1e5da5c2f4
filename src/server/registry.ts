import { Runtime, type Sandbox, type SandboxOptions, type Session } from 'hermitsh';
import { defaultMemoryBytes } from './memory.ts';
import { duplicateName, tooManySandboxes, unknownName } from './refusals.ts';

/** What a client may say about a new sandbox. All else is the server's to decide. */
export type Creation = Pick<SandboxOptions, 'files' | 'env' | 'snapshot'>;

/** Names a sandbox's entry in the index of Durable Objects. */
export const ENTRY_HEADER = 'hermitsh-entry';

/** Where the routes find named sandboxes. It throws a Refusal for a name that is unknown, or taken. */
export interface SandboxRegistry {
  create(name: string, creation: Creation, entry?: string): Promise<void>;
  /** The sandbox stays in memory until `work` has ended. */
  use<T>(name: string, work: (sandbox: Sandbox) => Promise<T>): Promise<T>;
  /** For a sandbox that is in use. It throws once for a session that was lost with an earlier life of the sandbox. */
  session(sandbox: Sandbox, name: string): Promise<Session>;
  /** Gives the entry that it was created with, if that was kept. */
  remove(name: string): Promise<string | undefined>;
}

/** One that has all of a server's sandboxes. */
export interface ListingRegistry extends SandboxRegistry {
  list(): string[];
}

export const withCreation = (base: SandboxOptions, { files, env, snapshot }: Creation): SandboxOptions => ({
  ...base,
  files: { ...base.files, ...files },
  env: { ...base.env, ...env },
  snapshot: snapshot ?? base.snapshot,
});

/** Sandboxes in this process's memory. */
export class RuntimeRegistry implements ListingRegistry {
  constructor(
    readonly runtime: Runtime = new Runtime({ memoryBytes: defaultMemoryBytes() }),
    readonly options: SandboxOptions,
    readonly maxSandboxes: number,
  ) {}

  list(): string[] {
    return this.runtime.list();
  }

  async create(name: string, creation: Creation): Promise<void> {
    const taken = this.runtime.list({ starting: true });
    if (taken.includes(name)) throw duplicateName(name);
    if (taken.length >= this.maxSandboxes) throw tooManySandboxes(this.maxSandboxes);
    await this.runtime.create(withCreation(this.options, creation), name);
  }

  async use<T>(name: string, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    return work(this.#get(name));
  }

  session(sandbox: Sandbox, name: string): Promise<Session> {
    return sandbox.session(name);
  }

  async remove(name: string): Promise<undefined> {
    await this.#get(name).dispose();
  }

  #get(name: string): Sandbox {
    try {
      return this.runtime.get(name);
    } catch {
      throw unknownName(name);
    }
  }
}
