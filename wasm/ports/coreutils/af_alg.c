/* Takes the place of gnulib's lib/af_alg.c, which asks Linux to hash a stream. Where our kernel cannot, gnulib does. */
#include <config.h>
#include "af_alg.h"
#include <unistd.h>

__attribute__((import_module("hermitsh"), import_name("open_digest"))) int open_digest(const char *algorithm);

int afalg_stream(FILE *stream, const char *algorithm, void *digest, ssize_t digest_size) {
  /* A copy of this process lacks the kernel's hash, and has to start again. That takes a stream which can go back. */
  int error = errno;
  off_t start = ftello(stream);
  errno = error;
  int fd = start < 0 ? -1 : open_digest(algorithm);
  if (fd < 0) return -EAFNOSUPPORT;
  if (fd == fileno(stream)) return close(fd), -EAFNOSUPPORT; /* standard input was closed */
  char block[32768]; /* as much as gnulib reads at once */
  _Bool sent = 1;
  while (sent && !feof(stream) && !ferror(stream)) {
    size_t size = fread(block, 1, sizeof block, stream);
    sent = write(fd, block, size) == size;
  }
  _Bool done = sent && !ferror(stream) && read(fd, digest, digest_size) == digest_size;
  close(fd);
  if (done) return 0;
  if (!ferror(stream) && fseeko(stream, start, SEEK_SET) == 0) return -EAFNOSUPPORT;
  if (!ferror(stream)) errno = EIO;
  return -EIO;
}
