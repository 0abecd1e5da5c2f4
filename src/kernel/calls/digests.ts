import type { ByteString } from '../../base/bytes.ts';
import { O_CLOEXEC } from '../../base/constants.ts';
import { ENOMEM, ENOSYS, type Errno, isErrno } from '../../base/errno.ts';
import { S_IFSOCK } from '../../fs/inode.ts';
import { DigestFile } from '../files/digest.ts';
import type { Process } from '../process/process.ts';
import { installAll } from './descriptors.ts';

const ALGORITHMS: ReadonlySet<string> = new Set(['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512']);
const DIGEST_FILE_BYTES = 1024;

export const digestCalls = {
  openDigest(process: Process, algorithm: ByteString): number | Errno {
    const { kernel } = process;
    // A deterministic sandbox must burn the same fuel on platforms that have no hashes to lend.
    const hash = !kernel.deterministic && ALGORITHMS.has(algorithm) && kernel.createHash?.(algorithm);
    if (!hash) return ENOSYS;
    const file = new DigestFile(kernel.anonymousInode(S_IFSOCK | 0o600, {}), hash);
    if (!file.holdMemory(kernel.memory, DIGEST_FILE_BYTES)) return ENOMEM;
    const fds = installAll(process, [file], O_CLOEXEC);
    return isErrno(fds) ? fds : fds[0];
  },
};
