import { byteStringToText } from '../base/bytes.ts';
import { viewBytes } from '../base/data.ts';
import { describeErrno, ENOSPC } from '../base/errno.ts';
import { invalid, limitError, SandboxError } from '../base/errors.ts';
import { inSlices } from '../base/slices.ts';
import { SnapshotRefusal } from '../fs/formats/snapshot-format.ts';
import { readSnapshot, type SnapshotFacts } from '../fs/formats/snapshot-reader.ts';
import { pathOfVisit, survey, writeSnapshot } from '../fs/formats/snapshot-writer.ts';
import type { Volume } from '../fs/volume.ts';
import type { EventLoop } from '../platform/types.ts';
import { takeMoment } from './moments.ts';
import type { MountTable } from './mounts/mount-table.ts';
import type { SandboxLink } from './sandbox-link.ts';

export interface SnapshotOptions {
  /** With `changes`, it holds only how the mounts differ from the host, and needs the same mounts to open. */
  mounts?: 'files' | 'changes';
  /** It holds the processes too, which go on when it is opened. */
  live?: boolean;
}

export async function openSnapshot(
  volume: Volume,
  snapshot: ArrayBufferView | ArrayBuffer,
  loop: EventLoop,
): Promise<SnapshotFacts> {
  try {
    return await inSlices(loop, readSnapshot(volume, viewBytes(snapshot)));
  } catch (error) {
    if (!(error instanceof SnapshotRefusal)) throw error;
    if (!error.limit) throw invalid(error.message);
    const { message } = limitError(error.limit, error.limit === 'files' ? volume.limits.files : volume.limits.bytes);
    throw new SandboxError('LIMIT', `${error.message}: ${message}`);
  }
}

/** Loads whatever is lazy, and then takes all the files at one instant. */
export async function takeSnapshot(
  link: SandboxLink,
  mounts: MountTable | undefined,
  options: SnapshotOptions,
): Promise<Uint8Array> {
  const { loop } = link.pool.platform;
  const { fsBytes, files } = link.settings.limits;
  for (;;) {
    const moment = options.live ? await takeMoment(link, 'snapshot', (taken) => taken) : undefined;
    const volume = moment?.files ?? (await link.copyFiles());
    volume.limits = { bytes: fsBytes, files };
    await mounts?.prepareSnapshot(volume, options.mounts === 'changes');
    const { visits, unloaded } = await inSlices(loop, survey(volume));
    if (unloaded.length === 0) return inSlices(loop, writeSnapshot(volume, visits, moment?.patches));
    const [at, errno] = (await link.request('loadFiles', [unloaded.map(({ ino }) => ino)])) ?? [];
    if (at === undefined || errno === undefined) continue;
    const failed = `cannot load ${byteStringToText(pathOfVisit(unloaded[at]))} for the snapshot`;
    throw errno === ENOSPC
      ? new SandboxError('LIMIT', `${failed}: the limit fsBytes or files was reached`)
      : new SandboxError('NOT_FOUND', `${failed}: ${describeErrno(errno).message}`);
  }
}
