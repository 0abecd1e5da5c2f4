/* Mappings are copies on the heap, as wasm memory can be neither shared nor protected. A shared one follows its file. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "kernel.h"
#include "lock.h"

static struct mapping {
  struct mapping *next;
  char *start;
  size_t size;
  bool follows_file;
} *mappings;
bool __has_shared_mapping;
static volatile int list_lock[1] __attribute__((unused));

static size_t whole_pages(size_t size) { return (size + PAGESIZE - 1) & -PAGESIZE; }

static long fill(char *start, size_t size, int fd, off_t offset) {
  size_t done = 0;
  for (long count; done < size && (count = __syscall(SYS_pread, fd, start + done, size - done, offset + done)); done += count)
    if (count < 0) return count == -EBADF ? count : -ENODEV;
  return done;
}

/* It is cleared and followed before it is filled, so that no write meanwhile is missed or undone. */
static long follow(char *start, size_t size, int fd, off_t offset) {
  __has_shared_mapping = true;
  memset(start, 0, size);
  long outcome = CALL(__hermitsh_map_add(fd, start, size, offset));
  if (outcome == 0) outcome = fill(start, size, fd, offset);
  if (outcome >= 0) return size;
  CALL(__hermitsh_map_remove(start));
  return outcome;
}

SYSCALL(mmap, void *, hint, size_t, size, int, protection, int, flags, int, fd, off_t, offset) {
  if (size == 0) return -EINVAL;
  if (flags & MAP_FIXED || (flags & MAP_SHARED && protection & PROT_WRITE)) return -ENODEV;
  size = whole_pages(size);
  char *start = aligned_alloc(PAGESIZE, size + sizeof(struct mapping));
  if (!start) return -ENOMEM;
  bool follows_file = flags & MAP_SHARED && !(flags & MAP_ANONYMOUS);
  long filled = flags & MAP_ANONYMOUS ? 0 : follows_file ? follow(start, size, fd, offset) : fill(start, size, fd, offset);
  if (filled < 0) return free(start), filled;
  memset(start + filled, 0, size - filled);
  struct mapping *record = (struct mapping *)(start + size);
  LOCK(list_lock);
  *record = (struct mapping){mappings, start, size, follows_file};
  mappings = record;
  UNLOCK(list_lock);
  return (long)start;
}

SYSCALL(munmap, char *, start, size_t, size) {
  struct mapping **link = &mappings;
  LOCK(list_lock);
  while (*link && ((*link)->start != start || (*link)->size != whole_pages(size))) link = &(*link)->next;
  struct mapping *found = *link;
  if (found) *link = found->next;
  UNLOCK(list_lock);
  if (!found) return -EINVAL;
  if (found->follows_file) CALL(__hermitsh_map_remove(start));
  free(start); /* last, since a thread that ends is standing on it */
  return 0;
}
