import { CallQueue } from '../../base/call-queue.ts';
import { type Data, isLong, ownBytes, ownInSteps } from '../../base/data.ts';
import { inSlices } from '../../base/slices.ts';
import type { SandboxLink } from '../../host/sandbox-link.ts';

/** The host's end of a job's standard input. */
export class JobInput {
  /** What follows long data waits here while that is copied, and so keeps its order. */
  readonly #copying = new CallQueue(1);

  constructor(
    readonly link: SandboxLink,
    readonly job: number,
    readonly isOpen: () => boolean,
  ) {}

  /** Resolves when there is room for more, to false if nothing takes input. */
  async write(data: Data): Promise<boolean> {
    const bytes = isLong(data) ? undefined : ownBytes(data);
    if (bytes && this.#copying.running === 0) return this.#feed(bytes);
    const { fed } = await this.#copying.run(undefined, async () => ({
      fed: this.#feed(bytes ?? (await inSlices(this.link.pool.platform.loop, ownInSteps(data)))),
    }));
    return fed;
  }

  end(): void {
    const send = async (): Promise<void> => {
      if (this.isOpen()) this.link.send('endInput', this.job);
    };
    void (this.#copying.running === 0 ? send() : this.#copying.run(undefined, send));
  }

  async #feed(bytes: Uint8Array): Promise<boolean> {
    return this.isOpen() && !(await this.link.request('feed', [this.job, bytes], [bytes.buffer]));
  }
}
