#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include "kernel.h"

#define HERE AT_FDCWD
#define NOFOLLOW AT_SYMLINK_NOFOLLOW
/* AT_FDCWD names a folder, but is no descriptor. */
#define ON_DESCRIPTOR(fd, call) ((fd) < 0 ? -EBADF : (call))
typedef const char *path_t;

SYSCALL(openat, int, at, path_t, path, int, flags, int, mode) {
  return RESTARTING(__hermitsh_openat(at, path, flags & ~O_LARGEFILE, mode));
}
SYSCALL(open, path_t, path, int, flags, int, mode) { return sys_openat(HERE, path, flags, mode); }

SYSCALL(fstatat, int, at, path_t, path, void *, out, int, flags) { return CALL(__hermitsh_fstatat(at, path, out, flags)); }
SYSCALL(fstat, int, fd, void *, out) { return ON_DESCRIPTOR(fd, sys_fstatat(fd, "", out, AT_EMPTY_PATH)); }

/* The kernel's struct is ours, so musl's conversion is not needed. */
weak int fstatat(int at, path_t restrict path, struct stat *restrict out, int flags) {
  return __syscall_ret(sys_fstatat(at, path, out, flags));
}

SYSCALL(faccessat2, int, at, path_t, path, int, mode, int, flags) {
  return CALL(__hermitsh_faccessat(at, path, mode, flags));
}
SYSCALL(access, path_t, path, int, mode) { return sys_faccessat2(HERE, path, mode, 0); }

weak int faccessat(int at, path_t path, int mode, int flags) { return __syscall_ret(sys_faccessat2(at, path, mode, flags)); }

SYSCALL(mkdirat, int, at, path_t, path, int, mode) { return CALL(__hermitsh_mkdirat(at, path, mode)); }
SYSCALL(mkdir, path_t, path, int, mode) { return sys_mkdirat(HERE, path, mode); }
SYSCALL(mknodat, int, at, path_t, path, int, mode, dev_t, device) {
  return device > UINT32_MAX ? -EINVAL : CALL(__hermitsh_mknodat(at, path, mode, device));
}
SYSCALL(mknod, path_t, path, int, mode, dev_t, device) { return sys_mknodat(HERE, path, mode, device); }
SYSCALL(unlinkat, int, at, path_t, path, int, flags) { return CALL(__hermitsh_unlinkat(at, path, flags)); }
SYSCALL(unlink, path_t, path) { return sys_unlinkat(HERE, path, 0); }
SYSCALL(rmdir, path_t, path) { return sys_unlinkat(HERE, path, AT_REMOVEDIR); }

SYSCALL(renameat2, int, from_at, path_t, from, int, to_at, path_t, to, int, flags) {
  return CALL(__hermitsh_renameat(from_at, from, to_at, to, flags));
}
SYSCALL(renameat, int, from_at, path_t, from, int, to_at, path_t, to) { return sys_renameat2(from_at, from, to_at, to, 0); }
SYSCALL(rename, path_t, from, path_t, to) { return sys_renameat(HERE, from, HERE, to); }

weak int renameat2(int from_at, path_t from, int to_at, path_t to, unsigned flags) {
  return __syscall_ret(sys_renameat2(from_at, from, to_at, to, flags));
}

SYSCALL(linkat, int, from_at, path_t, from, int, to_at, path_t, to, int, flags) {
  return CALL(__hermitsh_linkat(from_at, from, to_at, to, flags));
}
SYSCALL(link, path_t, from, path_t, to) { return sys_linkat(HERE, from, HERE, to, 0); }
SYSCALL(symlinkat, path_t, target, int, at, path_t, path) { return CALL(__hermitsh_symlinkat(target, at, path)); }
SYSCALL(symlink, path_t, target, path_t, path) { return sys_symlinkat(target, HERE, path); }

SYSCALL(readlinkat, int, at, path_t, path, char *, buffer, size_t, size) {
  return CALL(__hermitsh_readlinkat(at, path, buffer, size));
}
SYSCALL(readlink, path_t, path, char *, buffer, size_t, size) { return sys_readlinkat(HERE, path, buffer, size); }

static long change_mode(int at, path_t path, int mode, int flags) { return CALL(__hermitsh_fchmodat(at, path, mode, flags)); }
SYSCALL(chmod, path_t, path, int, mode) { return change_mode(HERE, path, mode, 0); }
SYSCALL(fchmod, int, fd, int, mode) { return ON_DESCRIPTOR(fd, change_mode(fd, "", mode, AT_EMPTY_PATH)); }

weak int fchmodat(int at, path_t path, mode_t mode, int flags) { return __syscall_ret(change_mode(at, path, mode, flags)); }

SYSCALL(fchownat, int, at, path_t, path, int, uid, int, gid, int, flags) {
  return CALL(__hermitsh_fchownat(at, path, uid, gid, flags));
}
SYSCALL(chown, path_t, path, int, uid, int, gid) { return sys_fchownat(HERE, path, uid, gid, 0); }
SYSCALL(lchown, path_t, path, int, uid, int, gid) { return sys_fchownat(HERE, path, uid, gid, NOFOLLOW); }
SYSCALL(fchown, int, fd, int, uid, int, gid) { return ON_DESCRIPTOR(fd, sys_fchownat(fd, "", uid, gid, AT_EMPTY_PATH)); }

SYSCALL(utimensat, int, at, path_t, path, const struct timespec *, times, int, flags) {
  const int64_t *wide = times ? (int64_t[]){times[0].tv_sec, times[0].tv_nsec, times[1].tv_sec, times[1].tv_nsec} : 0;
  if (path) return CALL(__hermitsh_utimensat(at, path, wide, flags));
  return ON_DESCRIPTOR(at, CALL(__hermitsh_utimensat(at, "", wide, AT_EMPTY_PATH)));
}

SYSCALL(chdir, path_t, path) { return CALL(__hermitsh_chdirat(HERE, path, 0)); }
SYSCALL(fchdir, int, fd) { return ON_DESCRIPTOR(fd, CALL(__hermitsh_chdirat(fd, "", AT_EMPTY_PATH))); }
SYSCALL(getcwd, char *, buffer, size_t, size) { return CALL(__hermitsh_getcwd(buffer, size)); }
SYSCALL(umask, int, mask) { return CALL(__hermitsh_umask(mask & 0777)); }

static long describe_filesystem(int at, path_t path, struct statfs *out, int flags) {
  struct hermitsh_statfs found;
  long outcome = CALL(__hermitsh_statfsat(at, path, &found, flags));
  if (outcome < 0) return outcome;
  *out = (struct statfs){
      .f_type = found.type,
      .f_bsize = found.block_size,
      .f_frsize = found.block_size,
      .f_blocks = found.blocks,
      .f_bfree = found.free_blocks,
      .f_bavail = found.free_blocks,
      .f_files = found.files,
      .f_ffree = found.free_files,
      .f_namelen = found.name_max,
      .f_flags = ST_NOATIME,
  };
  return 0;
}
SYSCALL(statfs, path_t, path, struct statfs *, out) { return describe_filesystem(HERE, path, out, 0); }
SYSCALL(fstatfs, int, fd, struct statfs *, out) { return ON_DESCRIPTOR(fd, describe_filesystem(fd, "", out, AT_EMPTY_PATH)); }
