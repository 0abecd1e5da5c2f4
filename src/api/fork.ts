import * as is from '../base/checks.ts';
import { limitMessage, SandboxError } from '../base/errors.ts';
import { timestampAt } from '../fs/inode.ts';
import { forkLink } from '../host/moments.ts';
import type { SandboxLink } from '../host/sandbox-link.ts';
import type { Determinism } from '../protocol/slot.ts';
import { type Blueprint, blueprintOf } from './blueprint.ts';
import type { Context } from './context.ts';
import { addInitialFiles } from './files/initial-files.ts';
import { determinismOf, type SandboxOptions, sandboxRules } from './options.ts';
import type { Attachments } from './run/attachments.ts';
import { hostServices } from './services.ts';

type Commands = NonNullable<SandboxOptions['commands']>;

/** Changes to the parent's options. `env`, `commands` and `limits` are merged by key, and `files` are written over the copy's. */
export interface ForkOptions extends Pick<SandboxOptions, 'env' | 'files' | 'network' | 'limits' | 'deterministic'> {
  /** `undefined` removes one of the parent's. */
  commands?: Readonly<Record<string, Commands[string] | undefined>>;
  /** The copy has the processes too, with the same pids. */
  live?: boolean;
}

const given = <Value>(values: object | undefined): Record<string, Value> =>
  Object.fromEntries(Object.entries(values ?? {}).filter(([, value]) => value !== undefined));

export function forkBlueprint(parent: Blueprint, changes: ForkOptions): Blueprint {
  const { env, files, commands, network, limits, deterministic } = sandboxRules;
  is.checkOptions('fork', changes, { env, files, commands, network, limits, deterministic, live: is.flag });
  if (Object.keys(given(changes)).every((key) => key === 'live')) return parent;
  const { options, core } = parent;
  const merged: SandboxOptions = {
    ...options,
    env: { ...options.env, ...changes.env },
    commands: given({ ...options.commands, ...changes.commands }),
    limits: { ...options.limits, ...given(changes.limits) },
    network: changes.network ?? options.network,
    deterministic: changes.deterministic ?? options.deterministic,
  };
  return blueprintOf(core, merged, parent);
}

/** When the last of the files was changed, rounded up to a second, as for a snapshot. */
async function lastChangeIn(link: SandboxLink): Promise<number> {
  let last = 0;
  for (const { ctime } of (await link.copyFiles()).inodes()) last = Math.max(last, ctime.sec + Math.sign(ctime.nsec));
  return last * 1000;
}

/** What the option `deterministic` leaves out is the parent's. */
function determinismFor(
  parent: Determinism | undefined,
  { options }: Blueprint,
  changes: ForkOptions,
  lastChange = 0,
): Determinism | undefined {
  const asked = given(changes.deterministic as object);
  const deterministic = options.deterministic && { seed: parent?.seed, ...asked };
  const own = determinismOf({ deterministic, network: options.network }, lastChange);
  return own && parent && asked.epoch === undefined ? { ...own, epoch: parent.epoch } : own;
}

/** Joins `context` to a copy of the parent's kernel. */
export async function connectFork(
  { link, mounts }: Context,
  context: Context,
  attachments: Attachments,
  blueprint: Blueprint,
  changes: ForkOptions,
): Promise<void> {
  const { limits, programs, sources } = blueprint;
  const services = hostServices(context, programs, sources);
  const inherited = link.settings.deterministic;
  const lastChange = changes.deterministic && !inherited ? await lastChangeIn(link) : 0;
  const settings = {
    ...link.settings,
    limits,
    endpoints: blueprint.policy.endpoints,
    live: false,
    deterministic: determinismFor(inherited, blueprint, changes, lastChange),
    mounts: link.settings.mounts?.map((spec) => ({ ...spec, writable: false })),
  };
  const before = link.settings.limits;
  const hasItsFiles = !changes.files && limits.fsBytes >= before.fsBytes && limits.files >= before.files;
  const plan = { programs, settings, services, isLive: changes.live === true, hasItsFiles };
  const resumed = await forkLink(link, plan, (copy) => context.connect(copy, mounts?.fork(limits.fsBytes)));
  if (!hasItsFiles) await changeFiles(context, blueprint, changes);
  const carryOn = plan.isLive ? await attachments.resume(undefined, 'copy', resumed) : undefined;
  await context.checkAllowance();
  carryOn?.();
}

async function changeFiles(context: Context, blueprint: Blueprint, { files = {} }: ForkOptions): Promise<void> {
  const { link, mounts, cwd } = context;
  const { limits } = blueprint;
  const volume = await link.copyFiles();
  const needs = { fsBytes: volume.usage.bytes, files: volume.usage.files };
  for (const limit of ['fsBytes', 'files'] as const)
    if (needs[limit] > limits[limit])
      throw new SandboxError('LIMIT', `the fork's files need ${needs[limit]}: ${limitMessage(limit, limits[limit])}`);
  volume.limits = { bytes: limits.fsBytes, files: limits.files };
  volume.recordChanges();
  const { deterministic } = link.settings;
  const time = timestampAt(deterministic ? deterministic.epoch + (link.residence.carried?.elapsed ?? 0) : Date.now());
  await addInitialFiles(volume, time, blueprint, cwd, files);
  await mounts?.adopt(volume, time);
  if (volume.hasChanges) await link.addFiles(volume.lastJournals());
}
