/* Buffering as in glibc, which shows when two streams share a file or two programs share a pipe. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include "stdio_impl.h"

#define BLOCK 4096
#define F_MAYBE_TERMINAL 256 /* not asked yet: that waits for the first write */

_Static_assert(__builtin_offsetof(FILE, lbf) == 80, "inline/stdio.h disagrees with musl");

#ifdef __HERMITSH_THREADS__
#define UNLOCKED 0
#else
#define UNLOCKED (-1) /* and never to be locked */
#endif

#define STREAM(descriptor, buffer, size, mode)                                                             \
  {.fd = descriptor, .buf = (buffer) + UNGET, .buf_size = size, .flags = mode, .lbf = EOF, .lock = UNLOCKED, \
   .read = __stdio_read, .write = __stdio_write, .seek = __stdio_seek, .close = __stdio_close}

#undef stdin
#undef stdout
static unsigned char input_buffer[UNGET + BLOCK], output_buffer[UNGET + BLOCK];
hidden FILE __stdin_FILE = STREAM(0, input_buffer, BLOCK, F_PERM | F_NOWR);
hidden FILE __stdout_FILE = STREAM(1, output_buffer, BLOCK, F_PERM | F_NORD | F_MAYBE_TERMINAL);
FILE *const stdin = &__stdin_FILE, *const stdout = &__stdout_FILE;
FILE *volatile __stdin_used = &__stdin_FILE, *volatile __stdout_used = &__stdout_FILE;

FILE *__fdopen(int fd, const char *mode) {
  if (!*mode || !strchr("rwa", *mode)) return errno = EINVAL, (FILE *)0;
  unsigned flags = F_MAYBE_TERMINAL | (strchr(mode, '+') ? 0 : *mode == 'r' ? F_NOWR : F_NORD);
  int status = syscall(SYS_fcntl, fd, F_GETFL), access = status & 3;
  if (status < 0) return 0;
  if ((access == O_RDONLY && !(flags & F_NOWR)) || (access == O_WRONLY && !(flags & F_NORD))) return errno = EINVAL, (FILE *)0;
  if (strchr(mode, 'e')) __syscall(SYS_fcntl, fd, F_SETFD, FD_CLOEXEC);
  if (*mode == 'a' && !(status & O_APPEND)) __syscall(SYS_fcntl, fd, F_SETFL, status | O_APPEND);
  FILE *file = malloc(sizeof *file + UNGET + BLOCK);
  if (!file) return 0;
  *file = (FILE)STREAM(fd, (unsigned char *)(file + 1), BLOCK, flags | (*mode == 'a' ? F_APP : 0));
  return __ofl_add(file);
}
weak_alias(__fdopen, fdopen);

int setvbuf(FILE *restrict file, char *restrict buffer, int type, size_t size) {
  if (type != _IONBF && type != _IOLBF && type != _IOFBF) return -1;
  if (file->wend) fflush(file);
  if (type == _IONBF) {
    file->buf_size = 0;
  } else if (buffer && size > UNGET) {
    file->buf = (unsigned char *)buffer + UNGET;
    file->buf_size = size - UNGET;
  } else if (file->buf_size == 0) {
    /* Only stderr starts without a buffer. */
    static unsigned char *for_stderr;
    if (file == stderr && !for_stderr && !(for_stderr = malloc(UNGET + BLOCK))) return -1;
    if (file == stderr) file->buf = for_stderr + UNGET, file->buf_size = BLOCK;
  }
  file->lbf = type == _IOLBF ? '\n' : EOF;
  file->flags = (file->flags & ~F_MAYBE_TERMINAL) | F_SVB;
  return 0;
}

int __towrite(FILE *file) {
  file->mode |= file->mode - 1;
  if (file->flags & F_NOWR) return file->flags |= F_ERR, errno = EBADF, EOF;
  if (file->flags & F_MAYBE_TERMINAL) {
    file->flags &= ~F_MAYBE_TERMINAL;
    if (!(file->flags & F_SVB)) file->lbf = __syscall(SYS_ioctl, file->fd, TIOCGWINSZ, &(struct winsize){0}) ? EOF : '\n';
  }
  file->rpos = file->rend = 0;
  file->wpos = file->wbase = file->buf;
  file->wend = file->buf + file->buf_size;
  return 0;
}

hidden void __towrite_needs_stdio_exit(void) { __stdio_exit_needed(); }

/* Writes what is buffered, and then `bytes`. */
size_t __stdio_write(FILE *file, const unsigned char *bytes, size_t size) {
  struct iovec parts[] = {{file->wbase, file->wpos - file->wbase}, {(void *)bytes, size}};
  while (parts[0].iov_len || parts[1].iov_len) {
    struct iovec *first = parts + !parts[0].iov_len;
    long written = syscall(SYS_writev, file->fd, first, 1 + (parts[0].iov_len && parts[1].iov_len));
    if (written < 0) {
      file->wpos = file->wbase = file->wend = 0;
      file->flags |= F_ERR;
      return size - parts[1].iov_len;
    }
    for (struct iovec *part = first; written > 0; part++) {
      size_t taken = written < part->iov_len ? written : part->iov_len;
      *part = (struct iovec){(char *)part->iov_base + taken, part->iov_len - taken};
      written -= taken;
    }
  }
  file->wpos = file->wbase = file->buf;
  file->wend = file->buf + file->buf_size;
  return size;
}

static void append(FILE *file, const unsigned char *bytes, size_t size) {
  memcpy(file->wpos, bytes, size);
  file->wpos += size;
}

/* Sends whole blocks, or whole lines, and keeps the rest. */
static __attribute__((noinline)) size_t write_through(const unsigned char *bytes, size_t size, FILE *file) {
  if (!file->wend && __towrite(file)) return 0;
  size_t buffered = file->wpos - file->wbase, now = 0;
  if (size > file->wend - file->wpos) now = file->buf_size ? size - (buffered + size) % file->buf_size : size;
  const unsigned char *line_end = file->lbf == '\n' ? memrchr(bytes + now, '\n', size - now) : 0;
  if (line_end) now = line_end + 1 - bytes;
  if (now > 0 || size > file->wend - file->wpos) {
    size_t written = file->write(file, bytes, now);
    if (written < now || !file->wend) return written;
  }
  append(file, bytes + now, size - now);
  return size;
}

size_t __fwritex(const unsigned char *restrict bytes, size_t size, FILE *restrict file) {
  if (size > file->wend - file->wpos || file->lbf >= 0) return write_through(bytes, size, file);
  append(file, bytes, size);
  return size;
}

size_t fwrite(const void *restrict items, size_t size, size_t count, FILE *restrict file) {
  if (size == 0) return 0;
  FLOCK(file);
  size_t written = __fwritex(items, size * count, file);
  FUNLOCK(file);
  return written == size * count ? count : written / size;
}
weak_alias(fwrite, fwrite_unlocked);

int __overflow(FILE *file, int character) {
  unsigned char byte = character;
  return write_through(&byte, 1, file) == 1 ? byte : EOF;
}

/* Reads whole blocks: straight into `out` if one fits, or else into the buffer. */
size_t __stdio_read(FILE *file, unsigned char *out, size_t size) {
  if (file == stdin && stdout->lbf >= 0 && stdout->wpos != stdout->wbase) fflush(stdout); /* it may be a prompt */
  int direct = size >= file->buf_size;
  if (direct && file->buf_size) size -= size % file->buf_size;
  long count = syscall(SYS_read, file->fd, direct ? out : file->buf, direct ? size : file->buf_size);
  if (count <= 0) return file->flags |= count ? F_ERR : F_EOF, 0;
  if (direct) return count;
  if (size > count) size = count;
  memcpy(out, file->buf, size);
  file->rpos = file->buf + size;
  file->rend = file->buf + count;
  return size;
}

static int flush_all(void) {
  int outcome = fflush(stdout) | fflush(stderr);
  for (FILE *file = *__ofl_lock(); file; file = file->next)
    if (file->wpos != file->wbase) outcome |= fflush(file);
  __ofl_unlock();
  return outcome;
}

static int flush(FILE *file) {
  if (file->wpos != file->wbase) {
    file->write(file, 0, 0);
    if (!file->wpos) return EOF;
  }
  file->wpos = file->wbase = file->wend = 0;
  /* What was read ahead from a pipe cannot be given back, so it stays. */
  int error = errno;
  if (file->rpos == file->rend || file->seek(file, file->rpos - file->rend, SEEK_CUR) >= 0) file->rpos = file->rend = 0;
  errno = error;
  return 0;
}

int fflush(FILE *file) {
  if (!file) return flush_all();
  FLOCK(file);
  int outcome = flush(file);
  FUNLOCK(file);
  return outcome;
}
weak_alias(fflush, fflush_unlocked);
