/* musl's open repeats O_CLOEXEC with a second call, for old kernels. */
#include <fcntl.h>
#include <stdarg.h>
#include "syscall.h"

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return sys_open_cp(path, flags, mode);
}
