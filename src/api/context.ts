import { type ByteString, byteStringToText, textToByteString } from '../base/bytes.ts';
import * as is from '../base/checks.ts';
import { describeErrno, ENOENT } from '../base/errno.ts';
import { runtimeLimitMessage, SandboxError } from '../base/errors.ts';
import { resolvePath } from '../base/paths.ts';
import type { User } from '../fs/credentials.ts';
import { HOME } from '../fs/image/accounts.ts';
import type { MountTable } from '../host/mounts/mount-table.ts';
import { HostNetwork } from '../host/network/host-network.ts';
import type { Policy } from '../host/network/policy.ts';
import type { SandboxLink } from '../host/sandbox-link.ts';
import type { StoreWriter } from '../host/store.ts';
import type { Invocation, LaunchFailure } from '../kernel/process/launch.ts';
import { BASE_VARIABLES } from '../protocol/variables.ts';
import { Clock } from './clock.ts';
import { CoverageCounts } from './coverage.ts';
import type { OnExec } from './on-exec.ts';

export type Variables = Readonly<Record<string, string | undefined>>;

export interface PlaceOptions {
  /** Added to the sandbox's variables. `undefined` removes one. */
  env?: Variables;
  /** A relative path starts at the sandbox's working directory. */
  cwd?: string;
  /** Whom to run as. By default the sandbox's user, which by default is `user`. */
  user?: User;
}

export const placeRules: is.Rules<PlaceOptions> = {
  env: is.variables,
  cwd: is.name,
  user: is.user,
};

export const BASH = '/usr/bin/bash';
export const BASH_PROGRAM = 'bash/bash.wasm';

export const toEnv = (variables: Variables): ByteString[] =>
  Object.entries(variables).flatMap(([name, value]) =>
    value === undefined ? [] : [textToByteString(`${name}=${value}`)],
  );

/** What the parts of one sandbox's API share. */
export class Context {
  link!: SandboxLink;
  mounts: MountTable | undefined;
  store: StoreWriter | undefined;
  /** Disposes of the sandbox, for a caller that is gone. */
  abandon!: () => void;
  /** Each hears the paths that a restore has changed. */
  readonly restoreListeners = new Set<(paths: string[]) => void>();
  readonly network: HostNetwork;
  readonly clock = new Clock(this);
  readonly coverage = new CoverageCounts();
  /** How to fail each call that is running. */
  readonly runningCalls = new Set<(error: SandboxError) => void>();
  /** What `failCall` was given, until a script's call has rejected with it. */
  unreported: SandboxError | undefined;
  readonly cwd: ByteString;
  readonly user: User;
  #usualEnv: readonly ByteString[] | undefined;

  constructor(
    readonly defaults: PlaceOptions & { readonly onExec?: OnExec },
    policy: Policy,
  ) {
    this.network = new HostNetwork(this, policy);
    this.user = defaults.user ?? 'user';
    const variables = BASE_VARIABLES[this.user];
    this.cwd = defaults.cwd === undefined ? variables.HOME : resolvePath(variables.HOME, defaults.cwd);
  }

  /** The owner's own error passes for one of ours, so that a test runner shows its assertion as usual. */
  readonly failCall = (error: Error): void => {
    is.check('the error', error, is.object);
    this.unreported ??= error as SandboxError;
    for (const fail of [...this.runningCalls]) fail(this.unreported);
  };

  /** Joins it to its kernel. */
  connect(link: SandboxLink, mounts: MountTable | undefined): void {
    this.link = link;
    this.mounts = mounts;
    link.saves.mounts = mounts?.server;
  }

  /** Saves what is left, and lets go of the host's files and the store. Throws if a change has been lost unreported. */
  async close(): Promise<void> {
    const { link, mounts, store } = this;
    if (!link) return store?.close();
    await link.dispose();
    await mounts?.server.close();
    // A store that has failed gets one more chance. Why it failed has been reported, or is about to be.
    if (store?.isBehind && link.saves.store) await store.save().catch(() => {});
    link.saves.store = undefined;
    await store?.close();
    const failure = link.saves.failureSince(link.saves.mark) ?? this.unreported;
    if (failure) throw failure;
  }

  async checkCwd(): Promise<void> {
    const outcome = await this.link.request('files', [this.cwd, 'access', ['.', 0]]);
    if ('failure' in outcome)
      throw launchError({ file: '', cwd: this.cwd }, { step: 'cwd', errno: outcome.failure.errno });
  }

  /** Fails if a new sandbox's files do not fit in the Runtime's `memoryBytes`. */
  async checkAllowance(): Promise<void> {
    const { link } = this;
    const { memoryBytes } = link.pool;
    if (memoryBytes < Infinity && !(await link.request('fitsAllowance', [])))
      throw new SandboxError('LIMIT', runtimeLimitMessage(memoryBytes));
  }

  /** `fallback` gives variables that the user's may override. */
  invocation(file: ByteString, argv: readonly ByteString[], place: PlaceOptions, fallback?: Variables): Invocation {
    const { env, cwd, user = this.user } = place;
    const { defaults } = this;
    const isUsual = !env && !fallback && user === this.user;
    const variables =
      (isUsual && this.#usualEnv) || toEnv({ ...fallback, ...BASE_VARIABLES[user], ...defaults.env, ...env });
    if (isUsual) this.#usualEnv = variables;
    // Root's home is closed to others.
    const start = user === 'user' && defaults.cwd === undefined ? HOME : this.cwd;
    return {
      file,
      argv,
      env: variables,
      cwd: cwd === undefined ? start : resolvePath(start, cwd),
      user,
    };
  }
}

export function launchError(
  { file, cwd }: Pick<Invocation, 'file' | 'cwd'>,
  { step, errno }: LaunchFailure,
  hint?: string,
): SandboxError {
  const { code, message } = describeErrno(errno);
  const what = step === 'cwd' ? `cannot use ${byteStringToText(cwd)} as cwd` : `cannot run ${byteStringToText(file)}`;
  if (code === 'ENOMEM')
    return new SandboxError('LIMIT', `${what}: the limit memoryBytes, of the sandbox or its Runtime, was reached`);
  const advice = hint && step !== 'cwd' ? `; ${hint}` : '';
  return new SandboxError(errno === ENOENT ? 'NOT_FOUND' : 'INVALID_ARGUMENT', `${what}: ${message}${advice}`);
}
