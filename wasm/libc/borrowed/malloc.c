/* Doug Lea's allocator, behind a list of recently freed chunks for each small size. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *grow_for_malloc(intptr_t change);

#define __wasilibc_unmodified_upstream 1 /* or else it takes all memory from __heap_base on */
#define USE_DL_PREFIX 1
#define DLMALLOC_EXPORT static inline
#define HAVE_MMAP 0
#define MORECORE grow_for_malloc
#define MALLOC_ALIGNMENT 16
#define DEFAULT_GRANULARITY (16 << 10)
#define DEFAULT_TRIM_THRESHOLD (4 << 20)
#define malloc_getpagesize 4096
#define LACKS_TIME_H 1
#define NO_MALLINFO 1
#define NO_MALLOC_STATS 1
#define INSECURE 1
#define ABORT __builtin_trap()
#include "dlmalloc/src/malloc.c"

/* A fork copies the whole heap, so it grows in steps of about an eighth of its size. */
static void *grow_for_malloc(intptr_t change) {
  while (mparams.granularity < gm->footprint / 16 && mparams.granularity < (1 << 20)) mparams.granularity *= 2;
  return sbrk(change);
}

#define LARGEST_CACHED_CHUNK 512
#define CACHED_PER_SIZE 48

/* Cached chunks still count as in use. Each holds the length of the list from itself on. */
static struct __attribute__((may_alias)) cached {
  struct cached *next;
  size_t length;
} *cache[LARGEST_CACHED_CHUNK / MALLOC_ALIGNMENT + 1];

/* No object may be so large that subtracting pointers into it overflows. */
static size_t checked(size_t size) { return size > __PTRDIFF_MAX__ ? MAX_SIZE_T : size; }

static __attribute__((noinline)) void *uncached_malloc(size_t size) { return dlmalloc(checked(size)); }
static __attribute__((noinline)) void uncached_free(void *memory) { dlfree(memory); }

/* A program may inline the next two, and its compiler must not then move its own use of a chunk past ours. */
#define FENCE() __asm__ volatile("" ::: "memory")

void *malloc(size_t size) {
  if (size <= LARGEST_CACHED_CHUNK - CHUNK_OVERHEAD) {
    struct cached **list = &cache[pad_request(size) / MALLOC_ALIGNMENT], *first = *list;
    if (first) {
      *list = first->next;
      FENCE();
      return first;
    }
  }
  return uncached_malloc(size);
}

void free(void *memory) {
  if (!memory) return;
  FENCE();
  size_t size = chunksize(mem2chunk(memory));
  if (size <= LARGEST_CACHED_CHUNK) {
    struct cached **list = &cache[size / MALLOC_ALIGNMENT], *first = *list;
    size_t length = first ? first->length : 0;
    if (length < CACHED_PER_SIZE) {
      *list = memory;
      **list = (struct cached){first, length + 1};
      return;
    }
  }
  uncached_free(memory);
}

/* Inlined, the allocator's loops could be suspended, and a signal handler then find the heap half changed. */
#pragma clang attribute push(__attribute__((noinline)), apply_to = function)

void *calloc(size_t count, size_t size) {
  size_t total;
  if (__builtin_mul_overflow(count, size, &total)) total = MAX_SIZE_T;
  void *memory = malloc(total);
  return memory ? memset(memory, 0, total) : 0;
}

void *realloc(void *memory, size_t size) {
  if (!memory) return malloc(size);
  if (size == 0) return free(memory), (void *)0;
  size_t room = dlmalloc_usable_size(memory);
  if (room >= LARGEST_CACHED_CHUNK) return dlrealloc(memory, checked(size));
  if (size <= room) return memory;
  void *larger = malloc(size);
  if (!larger) return 0;
  memcpy(larger, memory, room);
  free(memory);
  return larger;
}

void *reallocarray(void *memory, size_t count, size_t size) {
  size_t total;
  return realloc(memory, __builtin_mul_overflow(count, size, &total) ? MAX_SIZE_T : total);
}

void *aligned_alloc(size_t alignment, size_t size) { return dlmemalign(alignment, size); }
int posix_memalign(void **out, size_t alignment, size_t size) { return dlposix_memalign(out, alignment, size); }
size_t malloc_usable_size(void *memory) { return dlmalloc_usable_size(memory); }

#pragma clang attribute pop

#define ALIAS(name, alias_name) extern __typeof(name) alias_name __attribute__((weak, alias(#name)))
ALIAS(aligned_alloc, memalign);
ALIAS(malloc, __libc_malloc);
ALIAS(calloc, __libc_calloc);
ALIAS(realloc, __libc_realloc);
ALIAS(free, __libc_free);
