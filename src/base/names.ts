import { refuse } from './checks.ts';
import { SandboxError } from './errors.ts';

export const nameTaken = (noun: string, name: string): string =>
  `there is already a ${noun} named ${JSON.stringify(name)}`;
export const noSuchName = (noun: string, name: string): string => `there is no ${noun} named ${JSON.stringify(name)}`;

/** Keeps things by name. A name is taken from when its thing starts to be made, until that fails or it is deleted. */
export class Names<Thing> {
  readonly #entries = new Map<string, { readonly making: Promise<Thing>; made?: Thing }>();

  /** `noun` is what errors call a thing. */
  constructor(readonly noun: string) {}

  /** With those that are still being made. */
  get taken(): string[] {
    return [...this.#entries.keys()];
  }

  get ready(): string[] {
    return [...this.#entries].flatMap(([name, { made }]) => (made ? [name] : []));
  }

  async add(name: string, make: () => Promise<Thing>): Promise<Thing> {
    if (this.#entries.has(name)) refuse(nameTaken(this.noun, name));
    const entry = { making: make(), made: undefined as Thing | undefined };
    this.#entries.set(name, entry);
    try {
      entry.made = await entry.making;
      return entry.made;
    } catch (error) {
      if (this.#entries.get(name) === entry) this.delete(name);
      throw error;
    }
  }

  get(name: string): Thing {
    return this.#entries.get(name)?.made ?? this.#unknown(name);
  }

  /** Waits for one that is being made. */
  async whenMade(name: string): Promise<Thing> {
    return this.#entries.get(name)?.making ?? this.#unknown(name);
  }

  delete(name: string): void {
    this.#entries.delete(name);
  }

  #unknown(name: string): never {
    throw new SandboxError('NOT_FOUND', noSuchName(this.noun, name));
  }
}
