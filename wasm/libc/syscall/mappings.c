/* Private mappings, as copies on the heap. Wasm memory can be neither shared nor protected. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "kernel.h"

static struct mapping {
  struct mapping *next;
  char *start;
  size_t size;
} *mappings;

static size_t whole_pages(size_t size) { return (size + PAGESIZE - 1) & -PAGESIZE; }

static long fill(char *start, size_t size, int fd, off_t offset) {
  size_t done = 0;
  for (long count; done < size && (count = __syscall(SYS_pread, fd, start + done, size - done, offset + done)); done += count)
    if (count < 0) return count == -EBADF ? count : -ENODEV;
  return done;
}

SYSCALL(mmap, void *, hint, size_t, size, int, protection, int, flags, int, fd, off_t, offset) {
  if (size == 0) return -EINVAL;
  if (flags & MAP_FIXED || (flags & MAP_SHARED && protection & PROT_WRITE)) return -ENODEV;
  size = whole_pages(size);
  char *start = aligned_alloc(PAGESIZE, size + sizeof(struct mapping));
  if (!start) return -ENOMEM;
  long filled = flags & MAP_ANONYMOUS ? 0 : fill(start, size, fd, offset);
  if (filled < 0) return free(start), filled;
  memset(start + filled, 0, size - filled);
  struct mapping *record = (struct mapping *)(start + size);
  *record = (struct mapping){mappings, start, size};
  mappings = record;
  return (long)start;
}

SYSCALL(munmap, char *, start, size_t, size) {
  for (struct mapping **link = &mappings; *link; link = &(*link)->next) {
    if ((*link)->start != start || (*link)->size != whole_pages(size)) continue;
    *link = (*link)->next;
    free(start);
    return 0;
  }
  return -EINVAL;
}
