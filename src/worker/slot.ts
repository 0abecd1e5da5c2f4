import { InstancePool } from '../abi/instance-pool.ts';
import { portedImports } from '../abi/ported/imports.ts';
import type { PortedModule } from '../abi/ported/instance.ts';
import { restoreJournal } from '../fs/formats/flat-journal.ts';
import { SystemImage } from '../fs/image/system-image.ts';
import { Volume } from '../fs/volume.ts';
import type { CreateHash } from '../kernel/files/digest.ts';
import type { EventLoop, Post } from '../platform/types.ts';
import type { Opening, Order, Toolset } from '../protocol/slot.ts';
import { BashCheckpoints } from './bash-checkpoints.ts';
import { slotCalls } from './calls.ts';
import { HostedSandbox, type Installed } from './hosted-sandbox.ts';
import { runShell } from './shell/shell-runner.ts';

/** Any other call may begin new work, which must see what the host has changed in its mounts. */
const CONTINUATIONS: ReadonlySet<string> = new Set(['answer', 'feed', 'grant']);

/** One thread's side of the runtime: its sandboxes, and the modules and instances that they share. */
export class Slot {
  readonly sandboxes = new Map<number, HostedSandbox>();
  readonly ports = new Map<string, PortedModule>();
  readonly checkpoints = new BashCheckpoints();
  pool!: InstancePool;
  readonly #toolsets = new Map<number, Installed>();

  constructor(
    readonly loop: EventLoop,
    /** On the caller's thread, work that nobody waits for must not keep Node running. */
    readonly inWorker: boolean,
    readonly createHash?: CreateHash,
  ) {}

  /** `post` leads back to whoever sent the order. */
  obey(order: Order, post: Post): void {
    switch (order[0]) {
      case 'setUp':
        this.pool ??= new InstancePool(order[1], portedImports);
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
        if (!CONTINUATIONS.has(name)) sandbox?.kernel.sources.mounts.expire();
        sandbox?.serve(request, () => call(sandbox, ...args));
        break;
      }
      case 'close':
        this.sandboxes.get(order[1])?.close();
        this.sandboxes.delete(order[1]);
        break;
      case 'shell':
        runShell(this, order[1], order[2]);
    }
  }

  #open(id: number, { settings, toolset, files, carried }: Opening, post: Post): void {
    const installed =
      typeof toolset === 'number'
        ? (this.#toolsets.get(toolset) as Installed)
        : this.#install(toolset.key, toolset.value);
    const volume = new Volume(installed.image.inodes);
    volume.apply(restoreJournal(files));
    this.sandboxes.set(id, new HostedSandbox(this, id, post, settings, installed, volume, carried));
  }

  #install(key: number | undefined, toolset: Toolset): Installed {
    const installed = this.#toolsets.get(key ?? -1) ?? {
      image: new SystemImage(toolset.installation),
      ports: toolset.ports,
    };
    if (key !== undefined) this.#toolsets.set(key, installed);
    return installed;
  }
}
