import { InstancePool } from '../abi/instance-pool.ts';
import { portedImports } from '../abi/ported/imports.ts';
import { PortedModule } from '../abi/ported/instance.ts';
import type { Inflate } from '../abi/ported/packed-data.ts';
import { KEPT_TOOLSETS } from '../base/constants.ts';
import { Recent } from '../base/recent.ts';
import { type FlatJournal, restoreJournal } from '../fs/formats/flat-journal.ts';
import { SystemImage } from '../fs/image/system-image.ts';
import { Volume } from '../fs/volume.ts';
import { Allowance } from '../kernel/allowance.ts';
import type { CreateHash } from '../kernel/files/digest.ts';
import type { EventLoop, Post } from '../platform/types.ts';
import type { Opening, Order, Toolset, Update } from '../protocol/slot.ts';
import { slotCalls } from './calls.ts';
import { HostedSandbox, type Installed } from './hosted-sandbox.ts';
import { Runner } from './remote/runner.ts';
import { StartUpImages } from './start-up-images.ts';

/** Any other call may begin new work, which must see what the host has changed in its mounts. */
const CONTINUATIONS: ReadonlySet<string> = new Set(['answer', 'mountAnswers', 'feed', 'grant']);
/** These are part of work that is under way, and so do not wait for it. */
const URGENT: ReadonlySet<string> = new Set([
  'answer',
  'mountAnswers',
  'addFiles',
  'endReview',
  'finish',
  'failLoad',
  'grant',
  'ping',
  'carryOn',
  'fitsAllowance',
  'commandRequests',
  'describeWaits',
]);

/** A job that a mount has stopped stays so until its call ends or, in a shell, until the next key is `typedInto` it. */
function beginCall({ kernel, jobs, agents }: HostedSandbox, typedInto: number): void {
  kernel.mounts?.callBegan(
    (author) =>
      [...agents].some((agent) => agent === author) ||
      [...jobs.values()].some(({ job, id, isAwaited }) => job === author && isAwaited && id !== typedInto),
  );
}

const install = ({ installation, moduleKeys, builds }: Toolset): Installed => ({
  image: new SystemImage(installation),
  moduleKeys,
  builds,
});

/** One thread's side of the runtime: its sandboxes, and the modules and instances that they share. */
export class Slot {
  readonly sandboxes = new Map<number, HostedSandbox>();
  readonly modules = new Map<string, PortedModule>();
  /** The files of checkpoints, with the image that they lie over. */
  readonly keptFiles = new Map<number, { readonly installed: Installed; readonly volume: Volume }>();
  readonly startUpImages = new StartUpImages();
  pool!: InstancePool;
  /** How many of the runtime's slots can work at once. */
  cores = 1;
  /** By their lines' numbers. */
  readonly #runners = new Map<number, Runner>();
  /** Runtimes without workers share a slot, so there may be several. */
  readonly #allowances = new Map<number, Allowance>();
  readonly #toolsets = new Recent<number, Installed>(KEPT_TOOLSETS);
  /** Apart from those, since the host keeps count of them. */
  readonly #forksToolsets = new Recent<number, Installed>(KEPT_TOOLSETS);

  constructor(
    readonly loop: EventLoop,
    /** On the caller's thread, work that nobody waits for must not keep Node running. */
    readonly inWorker: boolean,
    readonly createHash?: CreateHash,
    readonly inflate?: Inflate,
  ) {}

  /** `post` leads back to whoever sent the order. */
  obey(order: Order, post: Post): void {
    switch (order[0]) {
      case 'setUp':
        this.pool ??= new InstancePool(order[1], portedImports);
        this.cores = order[2];
        break;
      case 'open':
        this.#open(order[1], order[2], post);
        break;
      case 'call': {
        const [, id, request, name, args] = order;
        const call = slotCalls[name as keyof typeof slotCalls] as (
          sandbox: HostedSandbox,
          ...args: unknown[]
        ) => unknown;
        const sandbox = this.sandboxes.get(id);
        if (this.#runners.size > 0) for (const runner of this.#runners.values()) runner.giveWay();
        // A job is stopped at once if it has started, and else as soon as it does.
        const urgent =
          URGENT.has(name) || (name === 'stop' && sandbox?.jobs.has(args[0] as number) === true && !sandbox.paused);
        const answer = (): unknown => {
          if (sandbox?.kernel.mounts && !CONTINUATIONS.has(name))
            beginCall(sandbox, name === 'type' ? (args[0] as number) : 0);
          return call(sandbox as HostedSandbox, ...args);
        };
        sandbox?.serve(request, answer, urgent);
        break;
      }
      case 'close':
        this.#runners.get(order[1])?.end();
        this.#close(order[1]);
        break;
      case 'release':
        this.keptFiles.delete(order[1]);
        break;
      case 'run': {
        const [, id, kind, line, module] = order;
        const ended = (): void => {
          this.#runners.delete(id);
          post([id, []] satisfies Update);
        };
        this.#runners.set(id, new Runner(this, kind, line, module, ended));
        break;
      }
      case 'ping':
        post([order[1], [['reply', order[1], undefined]]] satisfies Update);
    }
  }

  #open(id: number, { settings, toolset, files, carried, notices, allowance: spec }: Opening, post: Post): void {
    const key = typeof toolset === 'number' ? toolset : toolset.key;
    const named = this.#toolsets.use(key, () => install(toolset as Toolset));
    const kept = typeof files === 'number' ? this.keptFiles.get(files) : undefined;
    const installed = kept?.installed ?? named;
    const volume = kept?.volume.forkWithOrphans() ?? new Volume(installed.image.inodes);
    if (!kept) volume.apply(restoreJournal(files as FlatJournal));
    const allowance = spec && (this.#allowances.get(spec.key) ?? new Allowance(spec));
    if (allowance) this.#allowances.set(allowance.spec.key, allowance);
    const sandbox = new HostedSandbox(this, id, post, settings, installed, volume, carried, allowance);
    sandbox.live.notices = notices;
    this.sandboxes.set(id, sandbox);
  }

  #close(id: number): void {
    const sandbox = this.sandboxes.get(id);
    if (!sandbox) return;
    this.sandboxes.delete(id);
    sandbox.close();
    if (sandbox.allowance?.sharers === 0) this.#allowances.delete(sandbox.allowance.spec.key);
    this.startUpImages.forget(sandbox.loader.tenant);
  }

  /** For a fork that has other programs than its parent. */
  installForFork(toolset: Toolset): Installed {
    return this.#toolsets.entries.get(toolset.key) ?? this.#forksToolsets.use(toolset.key, () => install(toolset));
  }

  /** Keeps a compiled program, and lets go of those that no toolset names any more. */
  addModule(key: string, module: WebAssembly.Module): PortedModule {
    const program = this.modules.get(key) ?? new PortedModule(key, module, this.inflate);
    const toolsets = new Set(this.#toolsets.entries.values());
    for (const { installed } of this.sandboxes.values()) toolsets.add(installed);
    const named = new Set([...toolsets].flatMap(({ moduleKeys }) => [...moduleKeys.values()]));
    for (const other of this.modules.keys()) if (!named.has(other)) this.modules.delete(other);
    this.modules.set(key, program);
    return program;
  }
}
