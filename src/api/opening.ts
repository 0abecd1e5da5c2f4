import { STAND_STILL } from '../base/stand-still.ts';
import { USERS } from '../fs/credentials.ts';
import { Volume } from '../fs/volume.ts';
import { SandboxLink } from '../host/sandbox-link.ts';
import { StoreWriter } from '../host/store.ts';
import type { Blueprint } from './blueprint.ts';
import type { Context } from './context.ts';
import { firstFiles } from './first-files.ts';
import type { SandboxOptions } from './options.ts';
import type { Attachments } from './run/attachments.ts';
import { hostServices } from './services.ts';

/** Joins `context` to a new kernel, with the files and processes that `given` asks for. */
export async function connectNew(
  context: Context,
  attachments: Attachments,
  blueprint: Blueprint,
  given: SandboxOptions,
): Promise<void> {
  const { core, limits, programs, sources } = blueprint;
  const { pool } = core;
  const { loop } = pool.platform;
  const volume = new Volume(programs.image.inodes);
  volume.limits = { bytes: limits.fsBytes, files: limits.files };
  volume.ownerId = USERS[context.user].user.real;
  const store = given.store && new StoreWriter(given.store, volume, loop, given.live === true);
  context.store = store;
  const { deterministic, mounts, isStored, saved } = await firstFiles(given, volume, store, {
    blueprint,
    cwd: context.cwd,
    loop,
  });
  const journaled = pool.inWorkers || store !== undefined || mounts !== undefined;
  const settings = {
    limits,
    deterministic,
    startedAt: loop.preciseNow(),
    journaled,
    mounts: mounts?.specs,
    live: given.live,
    standsStill: STAND_STILL in given,
    user: context.user,
    machine: given.machine,
    endpoints: blueprint.policy.endpoints,
    coverage: given.coverage,
    supervised: given.onExec !== undefined,
  };
  const link = new SandboxLink(pool, programs, settings, hostServices(context, programs, sources), volume);
  context.connect(link, mounts);
  if (saved) link.residence.openLive(saved.carried);
  const opened = link.request('ping', []);
  await Promise.all([opened, given.cwd === undefined || context.checkCwd()]);
  if (isStored) link.saves.store = store;
  const carryOn = saved && (await attachments.resume(saved.patches, saved.how));
  await context.checkAllowance();
  if (!isStored) await store?.save(undefined, saved?.patches);
  link.saves.store = store;
  carryOn?.();
  if (settings.standsStill) await attachments.recovered();
}
