import { decodeText } from '../base/bytes.ts';
import * as is from '../base/checks.ts';
import { invalid, SandboxError } from '../base/errors.ts';
import { normalPath } from '../base/paths.ts';
import type { RunGit } from '../host/mounts/patch.ts';
import type { MountChange, Review } from '../host/mounts/review.ts';
import { type Checkpoints, type SinceOption, sinceRules } from './checkpoint.ts';
import type { Context } from './context.ts';
import type { SandboxOptions } from './options.ts';
import type { Sandbox } from './sandbox.ts';

export interface PathsOption {
  /** Only the changes at or below these. A relative path starts at the sandbox's `cwd`. */
  paths?: readonly string[];
}

const MAX_PATCH_BYTES = 256 * 1024 * 1024;

const pathsRules: is.Rules<PathsOption> = {
  paths: ['an array of paths', (paths) => Array.isArray(paths) && paths.every(is.name[1])],
};

/** How a sandbox's files differ from the host's, or from a checkpoint's. */
export class Changes {
  constructor(
    readonly context: Context,
    readonly checkpoints: Checkpoints,
    /** Makes a sandbox that has the same Runtime and programs, and nothing else. */
    readonly createScratch: (options: SandboxOptions) => Promise<Sandbox>,
  ) {}

  async list(options: SinceOption): Promise<MountChange[]> {
    is.checkOptions('changes', options, sinceRules);
    if (options.since) return this.checkpoints.since(options.since, (since) => since.changes());
    return this.context.mounts ? this.#review('changes', (review) => review.changes()) : [];
  }

  diff(options: SinceOption & { path?: string }): Promise<string> {
    is.checkOptions('diff', options, { path: is.name, ...sinceRules });
    const { cwd } = this.context;
    const path = options.path === undefined ? undefined : normalPath(cwd, options.path);
    const git: RunGit = (...args) => this.#runGit(...args);
    if (options.since)
      return this.checkpoints.since(options.since, (since) => since.diff(path, normalPath(cwd, '.'), git));
    return this.#review('diff', (review) => review.diff(path, git));
  }

  settle(call: 'apply' | 'discard', options: PathsOption): Promise<void> {
    is.checkOptions(call, options, pathsRules);
    const paths = options.paths?.map((path) => normalPath(this.context.cwd, path));
    return this.#review(call, (review) => review[call](paths));
  }

  #review<T>(call: string, work: (review: Review) => Promise<T>): Promise<T> {
    const { link, mounts } = this.context;
    if (!mounts) throw invalid(`${call} is for mounts, and the sandbox has none`);
    return mounts.review(link, work);
  }

  async #runGit(...[script, stdin, files]: Parameters<RunGit>): ReturnType<RunGit> {
    await using scratch = await this.createScratch({ files, limits: { outputBytes: MAX_PATCH_BYTES } });
    const { stdout, stderr, exitCode } = await scratch.exec(script, { stdin, encoding: 'bytes' });
    if (exitCode === 0) return stdout;
    throw new SandboxError(
      exitCode === 127 ? 'NOT_FOUND' : 'LIMIT',
      `git could not make the patch: ${decodeText(stderr).trim()}`,
    );
  }
}
