import type * as hermitsh from 'hermitsh';
import type { PreloadProgress, ProgramPackage, Runtime, Sandbox, SandboxOptions } from 'hermitsh';
import { commandsOf, download, type Files, filesOf, type Programs, programAt, programUrlsOf } from './markup.ts';

export type Library = Pick<typeof hermitsh, 'Runtime' | 'Sandbox'>;

/** An element that needs a sandbox. */
export interface Member extends HTMLElement {
  options: SandboxOptions | undefined;
}

let loadLibrary: () => Promise<Library>;
let pageRuntime: Runtime | undefined;
let pageOptions: SandboxOptions = {};

export function useLibrary(load: () => Promise<Library>): void {
  loadLibrary = load;
}

/** Gives options of `Sandbox.create` to all the sandboxes that elements make from now on. */
export function configure(options: SandboxOptions): void {
  if (typeof options !== 'object' || options === null) throw new TypeError('configure needs an object of options');
  pageOptions = options;
}

/** Later options win, but for those that are lists by name, which add up. */
function merged(all: readonly SandboxOptions[]): SandboxOptions {
  const lists = (['files', 'env', 'programs', 'commands', 'mounts'] as const).map((name) => [
    name,
    Object.assign({}, ...all.map((options) => options[name])),
  ]);
  return Object.assign({}, ...all, Object.fromEntries(lists));
}

/** What can be given to a sandbox only as it is made. */
function startingNeeds(member: Member): (string | SandboxOptions)[] {
  return [...programUrlsOf(member), member.getAttribute('snapshot') ?? [], member.options ?? []].flat();
}

async function optionsOf(member: Member): Promise<SandboxOptions> {
  const url = member.getAttribute('snapshot');
  const [files, snapshot, programs] = await Promise.all([
    filesOf(member),
    url === null ? undefined : download(url),
    Promise.all(programUrlsOf(member).map(programAt)),
  ]);
  return merged([
    { files, ...(snapshot && { snapshot }) },
    ...programs.map((one) => ({ programs: one })),
    member.options ?? {},
  ]);
}

async function writeFiles({ fs }: Sandbox, files: Files): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    if (path.lastIndexOf('/') > 0) await fs.mkdir(path.slice(0, path.lastIndexOf('/')), { recursive: true });
    await fs.writeFile(path, content);
  }
}

const packagesIn = (programs: Programs = {}): Record<string, ProgramPackage> =>
  Object.fromEntries(Object.entries(programs).filter(([, program]) => 'manifest' in program)) as Record<
    string,
    ProgramPackage
  >;

interface Made {
  readonly sandbox: Sandbox;
  readonly runtime: Runtime;
  readonly options: SandboxOptions;
  readonly needs: ReadonlySet<string | SandboxOptions>;
}

const named = new Map<string, Group>();

/** The elements that share a sandbox. It is made when the first needs it, and disposed of when the last has gone. */
export class Group {
  readonly #members = new Set<Member>();
  /** Those whose files the sandbox has been given. */
  #served = new WeakSet<Member>();
  #made: Promise<Made> | undefined;

  private constructor(readonly name: string | undefined) {}

  /** Without a name, the group is the element's own. */
  static join(member: Member, name: string | undefined): Group {
    const group = (name && named.get(name)) || new Group(name);
    if (name) named.set(name, group);
    group.#members.add(member);
    return group;
  }

  leave(member: Member): void {
    this.#members.delete(member);
    if (this.#members.size > 0) return;
    if (this.name) named.delete(this.name);
    this.#made?.then(
      ({ sandbox }) => sandbox.dispose(),
      () => {},
    );
  }

  /** The sandbox, once it has all that `member` asks for. After a failure, the next call tries again. */
  async open(member: Member, onProgress: (progress: PreloadProgress) => void): Promise<Sandbox> {
    this.#made ??= this.#make().catch((error) => {
      this.#made = undefined;
      throw error;
    });
    const { sandbox, runtime, options, needs } = await this.#made;
    if (!this.#served.has(member)) {
      if (!startingNeeds(member).every((need) => needs.has(need)))
        throw new Error(`the sandbox ${this.name} has started, so it cannot take a snapshot, options or more programs`);
      await writeFiles(sandbox, await filesOf(member));
      this.#served.add(member);
    }
    const programs = packagesIn(options.programs);
    const isAdded = (name: string): boolean =>
      name in { ...options.commands, ...options.programs } && !(name in programs);
    await runtime.preload(['bash', ...commandsOf(member).filter((name) => !isAdded(name))], { programs, onProgress });
    return sandbox;
  }

  async #make(): Promise<Made> {
    const members = [...this.#members];
    const needs = new Set(members.flatMap(startingNeeds));
    const [library, own] = await Promise.all([loadLibrary(), Promise.all(members.map(optionsOf))]);
    const options = merged([pageOptions, ...own]);
    pageRuntime ??= new library.Runtime();
    const runtime = options.runtime ?? pageRuntime;
    const sandbox = await runtime.create(options);
    this.#served = new WeakSet(members);
    return { sandbox, runtime, options, needs };
  }
}
