import { byteStringToText } from '../base/bytes.ts';
import { viewBytes } from '../base/data.ts';
import { describeErrno, ENOSPC } from '../base/errno.ts';
import { invalid, limitError, SandboxError } from '../base/errors.ts';
import { SnapshotRefusal } from '../fs/formats/snapshot-format.ts';
import { readSnapshot } from '../fs/formats/snapshot-reader.ts';
import type { Volume } from '../fs/volume.ts';
import type { SandboxLink } from './sandbox-link.ts';

/** Returns when the last of its files was changed, in milliseconds since 1970, rounded up to a second. */
export function openSnapshot(volume: Volume, snapshot: ArrayBufferView | ArrayBuffer): number {
  try {
    return Math.ceil(readSnapshot(volume, viewBytes(snapshot))) * 1000;
  } catch (error) {
    if (!(error instanceof SnapshotRefusal)) throw error;
    if (!error.limit) throw invalid(error.message);
    const { message } = limitError(error.limit, error.limit === 'files' ? volume.limits.files : volume.limits.bytes);
    throw new SandboxError('LIMIT', `${error.message}: ${message}`);
  }
}

export async function takeSnapshot(link: SandboxLink): Promise<Uint8Array> {
  const outcome = await link.request('snapshot', []);
  if (!('errno' in outcome)) return outcome;
  const failed = `cannot load ${byteStringToText(outcome.path)} for the snapshot`;
  throw outcome.errno === ENOSPC
    ? new SandboxError('LIMIT', `${failed}: the limit fsBytes or files was reached`)
    : new SandboxError('NOT_FOUND', `${failed}: ${describeErrno(outcome.errno).message}`);
}
