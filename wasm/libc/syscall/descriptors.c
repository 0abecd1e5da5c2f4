#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include "kernel.h"

/* In the order of WASI's `errno`. */
static const unsigned char linux_errors[] = {
    0, E2BIG, EACCES, EADDRINUSE, EADDRNOTAVAIL, EAFNOSUPPORT, EAGAIN, EALREADY, EBADF, EBADMSG, EBUSY, ECANCELED,
    ECHILD, ECONNABORTED, ECONNREFUSED, ECONNRESET, EDEADLK, EDESTADDRREQ, EDOM, EDQUOT, EEXIST, EFAULT, EFBIG,
    EHOSTUNREACH, EIDRM, EILSEQ, EINPROGRESS, EINTR, EINVAL, EIO, EISCONN, EISDIR, ELOOP, EMFILE, EMLINK, EMSGSIZE,
    EMULTIHOP, ENAMETOOLONG, ENETDOWN, ENETRESET, ENETUNREACH, ENFILE, ENOBUFS, ENODEV, ENOENT, ENOEXEC, ENOLCK,
    ENOLINK, ENOMEM, ENOMSG, ENOPROTOOPT, ENOSPC, ENOSYS, ENOTCONN, ENOTDIR, ENOTEMPTY, ENOTRECOVERABLE, ENOTSOCK,
    ENOTSUP, ENOTTY, ENXIO, EOVERFLOW, EOWNERDEAD, EPERM, EPIPE, EPROTO, EPROTONOSUPPORT, EPROTOTYPE, ERANGE, EROFS,
    ESPIPE, ESRCH, ESTALE, ETIMEDOUT, ETXTBSY, EXDEV, EPERM};

long __from_wasi(int error) { return -linux_errors[error]; }

#define ONE_PART(buffer, size) (&(struct iovec){buffer, size}), 1

SYSCALL(readv, int, fd, const struct iovec *, parts, int, count) {
  size_t done;
  return RESTARTING(WASI(fd_read(fd, parts, count, &done), done));
}

SYSCALL(writev, int, fd, const struct iovec *, parts, int, count) {
  size_t done;
  return RESTARTING(WASI(fd_write(fd, parts, count, &done), done));
}

SYSCALL(preadv, int, fd, const struct iovec *, parts, int, count, off_t, offset) {
  size_t done;
  return offset < 0 ? -EINVAL : RESTARTING(WASI(fd_pread(fd, parts, count, offset, &done), done));
}

SYSCALL(pwritev, int, fd, const struct iovec *, parts, int, count, off_t, offset) {
  size_t done;
  return offset < 0 ? -EINVAL : RESTARTING(WASI(fd_pwrite(fd, parts, count, offset, &done), done));
}

SYSCALL(read, int, fd, void *, buffer, size_t, size) { return sys_readv(fd, ONE_PART(buffer, size)); }
SYSCALL(write, int, fd, void *, buffer, size_t, size) { return sys_writev(fd, ONE_PART(buffer, size)); }
SYSCALL(pread, int, fd, void *, buffer, size_t, size, off_t, at) { return sys_preadv(fd, ONE_PART(buffer, size), at); }
SYSCALL(pwrite, int, fd, void *, buffer, size_t, size, off_t, at) { return sys_pwritev(fd, ONE_PART(buffer, size), at); }

/* Not a SYSCALL: its result is wider than a long. */
off_t __lseek(int fd, off_t offset, int whence) {
  int64_t position;
  return __syscall_ret(CALL(WASI(fd_seek(fd, offset, whence, &position), 0))) ? -1 : position;
}
weak_alias(__lseek, lseek);

SYSCALL(close, int, fd) { return CALL(WASI(fd_close(fd), 0)); }
SYSCALL(fsync, int, fd) { return CALL(WASI(fd_sync(fd), 0)); }
SYSCALL(fdatasync, int, fd) { return sys_fsync(fd); }
SYSCALL(ftruncate, int, fd, off_t, size) { return size < 0 ? -EINVAL : CALL(WASI(fd_filestat_set_size(fd, size), 0)); }

SYSCALL(truncate, const char *, path, off_t, size) {
  int fd = __sys_open(path, O_WRONLY | O_NONBLOCK);
  if (fd < 0) return fd;
  long outcome = sys_ftruncate(fd, size);
  sys_close(fd);
  return outcome;
}

SYSCALL(fallocate, int, fd, int, mode, off_t, offset, off_t, size) {
  if (offset < 0 || size <= 0) return -EINVAL;
  return mode ? -EOPNOTSUPP : CALL(WASI(fd_allocate(fd, offset, size), 0));
}

/* Linux's answer for files that cannot be spliced, as none of ours can. Programs take no other as a cue to copy. */
SYSCALL(splice, void) { return -EINVAL; }

SYSCALL(fcntl, int, fd, int, command, uintptr_t, value) { return RESTARTING(__hermitsh_fcntl(fd, command, value)); }
SYSCALL(syncfs, int, fd) { return sys_fcntl(fd, F_GETFD, 0) < 0 ? -EBADF : 0; }
SYSCALL(dup, int, fd) { return sys_fcntl(fd, F_DUPFD, 0); }
SYSCALL(dup2, int, from, int, to) { return CALL(__hermitsh_dup3(from, to, 0)); }
SYSCALL(dup3, int, from, int, to, int, flags) { return from == to ? -EINVAL : CALL(__hermitsh_dup3(from, to, flags)); }
SYSCALL(flock, int, fd, int, operation) { return RESTARTING(__hermitsh_flock(fd, operation)); }
SYSCALL(ioctl, int, fd, uint32_t, request, void *, value) { return RESTARTING(__hermitsh_ioctl(fd, request, value)); }
SYSCALL(pipe2, int *, fds, int, flags) { return CALL(__hermitsh_pipe2(fds, flags)); }
SYSCALL(pipe, int *, fds) { return sys_pipe2(fds, 0); }
SYSCALL(getdents, int, fd, void *, buffer, size_t, size) { return CALL(__hermitsh_getdents(fd, buffer, size)); }
SYSCALL(getrandom, void *, buffer, size_t, size) { return CALL(WASI(random_get(buffer, size), size)); }
