import { byteStringToText } from '../fs/bytes.ts';
import { describeErrno, ENOSPC } from '../fs/errno.ts';
import { SnapshotRefusal } from '../fs/snapshot-format.ts';
import { readSnapshot } from '../fs/snapshot-reader.ts';
import type { Volume } from '../fs/volume.ts';
import type { SandboxLink } from '../scheduler/sandbox-link.ts';
import { viewBytes } from './data.ts';
import { invalid, limitError, rethrow, SandboxError } from './errors.ts';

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
  const outcome = await link.request('snapshot', []).catch(rethrow);
  if (!('errno' in outcome)) return outcome;
  const failed = `cannot load ${byteStringToText(outcome.path)} for the snapshot`;
  throw outcome.errno === ENOSPC
    ? new SandboxError('LIMIT', `${failed}: the limit fsBytes or files was reached`)
    : new SandboxError('NOT_FOUND', `${failed}: ${describeErrno(outcome.errno).message}`);
}
