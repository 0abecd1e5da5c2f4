import type { ByteString } from '../../base/bytes.ts';
import { O_CLOEXEC } from '../../base/constants.ts';
import { ENOMEM, ENOSYS, type Errno, isErrno } from '../../base/errno.ts';
import { S_IFSOCK } from '../../fs/inode.ts';
import { DigestFile, type Hash } from '../files/digest.ts';
import type { Kernel } from '../kernel.ts';
import type { Process } from '../process/process.ts';
import { installAll } from './descriptors.ts';

const ALGORITHMS: ReadonlySet<string> = new Set(['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512']);
const DIGEST_FILE_BYTES = 1024;

/** A deterministic sandbox must burn the same fuel on platforms that have no hashes to lend. */
export const lendHash = (kernel: Kernel, algorithm: ByteString): Hash | undefined =>
  !kernel.deterministic && ALGORITHMS.has(algorithm) ? kernel.createHash?.(algorithm) : undefined;

export const digestCalls = {
  openDigest(process: Process, algorithm: ByteString): number | Errno {
    const { kernel } = process;
    const hash = lendHash(kernel, algorithm);
    if (!hash) return ENOSYS;
    const file = new DigestFile(kernel.anonymousInode(S_IFSOCK | 0o600, {}), kernel.memory, algorithm, hash);
    if (!file.holdMemory(kernel.memory, DIGEST_FILE_BYTES)) return ENOMEM;
    const fds = installAll(process, [file], O_CLOEXEC);
    return isErrno(fds) ? fds : fds[0];
  },
};
