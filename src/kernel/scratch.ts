import type { SystemImage } from '../fs/image/system-image.ts';
import { Volume } from '../fs/volume.ts';
import { VirtualClock } from './clock.ts';
import { Kernel } from './kernel.ts';
import type { KernelLimits } from './limits.ts';
import { mountVirtualFolders } from './proc/mount.ts';
import type { Loader } from './process/task.ts';
import { SeededRandom } from './random.ts';
import { Routes } from './sockets/routes.ts';

const ignore = (): void => {};

/** A deterministic kernel with no host, which holds nothing of any sandbox. Its owner steps it by hand. */
export function scratchKernel(image: SystemImage, loader: Loader, limits: KernelLimits, machine?: string): Kernel {
  const sockets = {
    portOpened: ignore,
    gatewayOpened: ignore,
    loadAuthority: ignore,
    routes: new Routes([]),
    owesBytes: false,
  };
  mountVirtualFolders(image);
  return new Kernel({
    host: { workArrived: ignore, load: ignore, sockets },
    image,
    volume: new Volume(image.inodes),
    loader,
    clock: new VirtualClock(0),
    random: new SeededRandom(0),
    limits,
    machine,
    deterministic: true,
  });
}
