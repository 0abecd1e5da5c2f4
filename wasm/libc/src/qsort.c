/* A merge sort, as in glibc 2.36: programs show the order in which it leaves equal elements. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct sorting {
  size_t size;
  int (*plain)(const void *, const void *);
  int (*with_context)(const void *, const void *, void *);
  void *context;
  char *spare;
};

static inline int compare(const struct sorting *how, const void *left, const void *right) {
  return how->plain ? how->plain(left, right) : how->with_context(left, right, how->context);
}

static void merge(const struct sorting *how, char *start, char *middle, char *end) {
  char *left = start, *right = middle, *out = how->spare;
  size_t size = how->size;
  for (char *next; left < middle && right < end; out += size) {
    if (compare(how, left, right) <= 0) next = left, left += size;
    else next = right, right += size;
    if (size == 4) __builtin_memcpy(out, next, 4);
    else memcpy(out, next, size);
  }
  memmove(start + (out - how->spare), left, middle - left);
  memcpy(start, how->spare, out - how->spare);
}

/* Slow, but needs no memory. */
static void merge_in_place(const struct sorting *how, char *start, char *middle, char *end) {
  for (size_t size = how->size; middle < end; middle += size)
    for (char *at = middle; at > start && compare(how, at - size, at) > 0; at -= size)
      for (char *byte = at, held; byte < at + size; byte++) held = *byte, *byte = *(byte - size), *(byte - size) = held;
}

static void sort_range(const struct sorting *how, char *start, size_t count) {
  if (count < 2) return;
  char *middle = start + count / 2 * how->size;
  sort_range(how, start, count / 2);
  sort_range(how, middle, count - count / 2);
  if (how->spare) merge(how, start, middle, start + count * how->size);
  else merge_in_place(how, start, middle, start + count * how->size);
}

static void sort(struct sorting how, void *start, size_t count) {
  char small[1024];
  how.spare = count * how.size <= sizeof small ? small : malloc(count * how.size);
  sort_range(&how, start, count);
  if (how.spare != small) free(how.spare);
}

void qsort(void *start, size_t count, size_t size, int (*order)(const void *, const void *)) {
  sort((struct sorting){size, .plain = order}, start, count);
}

weak void qsort_r(void *start, size_t count, size_t size, int (*order)(const void *, const void *, void *), void *context) {
  sort((struct sorting){size, .with_context = order, .context = context}, start, count);
}
