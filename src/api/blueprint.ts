import { Policy } from '../host/network/policy.ts';
import { type Limits, ROOMY_LIMITS } from '../platform/types.ts';
import { Programs } from '../programs/packages.ts';
import { AddedPrograms } from './added-programs.ts';
import { HostSources } from './host-sources.ts';
import { limitsOf, type SandboxOptions } from './options.ts';
import type { RuntimeCore } from './runtime.ts';

/** What a sandbox's options come to, besides its files. Its forks start from this. */
export interface Blueprint {
  readonly core: RuntimeCore;
  readonly options: SandboxOptions;
  readonly limits: Limits;
  readonly policy: Policy;
  readonly programs: Programs;
  readonly sources: HostSources;
}

/** The options are copied, so that a later change to them reaches neither the sandbox nor its forks. */
export function blueprintOf(core: RuntimeCore, given: SandboxOptions, parent?: Blueprint): Blueprint {
  const { platform } = core.pool;
  const { env, commands, network, deterministic } = given;
  // Programs can see their limits, so a run that must repeat has the same ones on every platform.
  const limits = limitsOf(given, deterministic ? ROOMY_LIMITS : platform.defaultLimits);
  const added = new AddedPrograms(given);
  const programs = Programs.of(platform, [...platform.packages, ...added.packages], added.files);
  const policy = parent && network === parent.options.network ? parent.policy : new Policy(network);
  const options = {
    ...given,
    env: { ...env },
    commands: { ...commands },
    programs: { ...given.programs },
    limits: { ...given.limits },
    files: undefined,
    snapshot: undefined,
    store: undefined,
  };
  return { core, options, limits, policy, programs, sources: new HostSources(added, parent?.sources) };
}
