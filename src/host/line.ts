import type { ByteString } from '../base/bytes.ts';
import type { RunnerKind } from '../protocol/runner.ts';
import type { Update } from '../protocol/slot.ts';
import type { SandboxLink } from './sandbox-link.ts';
import type { SlotHandle, Tenant } from './slot-handle.ts';
import { nextPlacement } from './stay.ts';
import { Watchdogs } from './watchdogs.ts';

/** The host's part in a line, over which a worker runs one program for a sandbox in another. */
export class Line implements Tenant {
  readonly #id = nextPlacement();
  readonly #watchdogs = new Watchdogs();
  #state: 'new' | 'open' | 'closed' = 'new';

  constructor(
    readonly link: SandboxLink,
    readonly worker: SlotHandle,
    readonly kind: RunnerKind,
    readonly port: MessagePort,
    readonly lost: (reason: string) => void,
  ) {
    worker.lines.set(this.#id, this);
    link.lines.add(this);
  }

  /**
   * The module cannot go over the port. Chromium refuses that on a page opened from disk, and Firefox drops one that is
   * sent while the other end is changing threads.
   */
  open(module: WebAssembly.Module): void {
    if (this.#state !== 'new') return;
    this.#state = 'open';
    this.worker.post(['run', this.#id, this.kind, this.port, module], [this.port]);
  }

  /** Ends the worker unless it shows soon that it is still listening. */
  watch(): void {
    this.#watchdogs.callOff(this.#id);
    this.#watchdogs.set(this.#id, this.worker);
    this.worker.post(['ping', this.#id]);
  }

  /** The worker counts as taken until it has said that the runner is gone. */
  close(): void {
    if (this.#state === 'new') {
      this.port.close();
      this.#forget();
    } else if (this.#state === 'open') this.worker.post(['close', this.#id]);
    this.#state = 'closed';
  }

  update([, events]: Update): void {
    if (events.length === 0) this.#forget();
    else this.#watchdogs.hear(events);
  }

  workerLost(reason: string): void {
    const wasNeeded = this.#state !== 'closed';
    this.#forget();
    if (wasNeeded) this.lost(reason);
  }

  #forget(): void {
    this.#state = 'closed';
    this.#watchdogs.callOff(this.#id);
    this.worker.lines.delete(this.#id);
    this.link.lines.delete(this);
  }
}

/** A line to the shell worker, and the end of it that the sandbox's slot is to get. */
export function connectShell(link: SandboxLink, lost: (reason: string) => void): { line: Line; port: MessagePort } {
  const { port1, port2 } = new MessageChannel();
  return { line: new Line(link, link.pool.shellWorker, 'shell', port1, lost), port: port2 };
}

/** A process that is lost with the slot could be any part of any job, so the sandbox has then lost its worker. */
export async function lendSlot(link: SandboxLink, port: MessagePort, program: ByteString): Promise<boolean> {
  const { placement } = link;
  const module = await link.programs.compile(program);
  const slot = link.slot && link.placement === placement ? link.pool.idleSlot(link.slot) : undefined;
  if (slot) new Line(link, slot, 'spread', port, (reason) => link.workerLost(reason)).open(module);
  else port.close();
  return slot !== undefined;
}
