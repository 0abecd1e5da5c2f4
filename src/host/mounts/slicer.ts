import { nextTask } from '../../base/slices.ts';
import type { EventLoop } from '../../platform/types.ts';

const SLICE_MS = 8;

/** Synchronous calls on the host's files follow each other as microtasks. This lets the event loop run between them. */
export class Slicer {
  #began = 0;

  constructor(readonly loop: EventLoop) {}

  begin(): void {
    this.#began = this.loop.preciseNow();
  }

  readonly pause = (): Promise<void> | undefined =>
    this.loop.preciseNow() - this.#began < SLICE_MS ? undefined : nextTask(this.loop).then(() => this.begin());
}
