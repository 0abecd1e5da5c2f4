import type { Volume } from '../fs/volume.ts';
import { Share } from '../kernel/allowance.ts';
import { HostClock, headStart, VirtualClock } from '../kernel/clock.ts';
import { Kernel } from '../kernel/kernel.ts';
import { mountVirtualFolders } from '../kernel/proc/mount.ts';
import { cryptoRandom, SeededRandom } from '../kernel/random.ts';
import type { Carried } from '../protocol/slot.ts';
import type { HostedSandbox } from './hosted-sandbox.ts';

/** The kernel that a sandbox's settings ask for. It goes on from `carried`, which `carriedOf` took from an earlier one. */
export function kernelFor(sandbox: HostedSandbox, volume: Volume, carried: Carried | undefined): Kernel {
  const { slot, settings, installed, loader, allowance } = sandbox;
  const { deterministic } = settings;
  mountVirtualFolders(installed.image);
  const kernel = new Kernel({
    host: sandbox,
    image: installed.image,
    volume,
    loader,
    limits: settings.limits,
    mounts: settings.mounts,
    user: settings.user,
    machine: settings.machine,
    // A live store saves the processes with each result, and so must have them at hand.
    processors: deterministic || settings.live ? 1 : slot.cores,
    deterministic: deterministic !== undefined,
    scheduleSeed: deterministic?.seed,
    clock: deterministic
      ? new VirtualClock(deterministic.epoch, carried?.elapsed ?? headStart(deterministic.seed))
      : new HostClock(slot.loop.preciseNow, settings.startedAt),
    random: deterministic ? new SeededRandom(deterministic.seed, carried?.drawn) : cryptoRandom,
    // The platform's hashes cannot be saved.
    createHash: settings.live ? undefined : slot.createHash,
  });
  if (carried) kernel.counters = { ...carried.counters };
  if (carried?.faults) kernel.faults = carried.faults.map((rule) => ({ ...rule }));
  if (settings.coverage) kernel.coverage = [];
  kernel.memory.share = allowance && new Share(allowance, kernel);
  return kernel;
}

export function carriedOf({ counters, clock, random, faults }: Kernel): Carried {
  return {
    counters: { ...counters },
    elapsed: clock.monotonic(),
    drawn: random instanceof SeededRandom ? random.drawn : 0,
    faults: faults.map((rule) => ({ ...rule })),
  };
}
