import { SandboxError } from '../../base/errors.ts';
import type { Volume } from '../../fs/volume.ts';
import { conflictError, withLeftovers } from '../mounts/apply.ts';
import { Comparison } from '../mounts/differences.ts';
import type { MountTable } from '../mounts/mount-table.ts';
import { Reinstatement } from './reinstate.ts';
import { COULD_NOT_KEEP } from './since.ts';
import { type Obstacles, Undo } from './undo.ts';

/** The part of a restore that is about mounts. After `prepare`, one of the other two must follow. */
export class Rewind {
  readonly #undos: Undo[] = [];

  /** `past` are the checkpoint's mounts. */
  constructor(
    readonly mounts: MountTable,
    readonly past: MountTable,
  ) {}

  /** Changes nothing that shows, but for `files`: a fork of the checkpoint's, from which the sandbox will start. */
  async prepare(files: Volume): Promise<void> {
    await this.mounts.finishWriting();
    try {
      await this.#plan(files);
      await this.#each((undo) => undo.prepare());
    } catch (error) {
      throw withLeftovers(error, await this.abandon());
    }
  }

  async commit(): Promise<void> {
    try {
      await this.#each((undo) => undo.commit());
      this.#undos.length = 0;
    } catch (error) {
      throw withLeftovers(error, await this.abandon());
    }
  }

  /** Tidies up, and says what it could not. */
  async abandon(): Promise<string[]> {
    const left: string[] = [];
    await this.#each(async (undo) => void left.push(...(await undo.abandon())));
    this.#undos.length = 0;
    return left;
  }

  async #plan(files: Volume): Promise<void> {
    const obstacles: Obstacles = { contested: [], lost: [] };
    for (const [at, mount] of this.mounts.mounts.entries()) {
      const past = new Comparison(this.past.mounts[at], files.fork());
      if (!past.mount.trail?.changed.size) continue;
      const undo = mount.writer && new Undo(mount, past);
      if (undo) this.#undos.push(undo);
      await mount.root.exclusively(
        () => undo?.plan(obstacles) ?? new Reinstatement(mount, past, files).make(obstacles),
      );
    }
    const { contested, lost } = obstacles;
    const reasons = [
      ...(contested.length > 0 ? [conflictError([...new Set(contested)].sort())] : []),
      ...(lost.length > 0 ? [conflictError(lost, COULD_NOT_KEEP)] : []),
    ];
    if (reasons.length > 0)
      throw new SandboxError('CONFLICT', `nothing was restored: ${reasons.map(({ message }) => message).join('; ')}`);
  }

  async #each(work: (undo: Undo) => Promise<void>): Promise<void> {
    for (const undo of this.#undos) await undo.mount.root.exclusively(() => work(undo));
  }
}
