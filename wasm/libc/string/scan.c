/* Sixteen bytes at a time. These read past the end of a string, which is safe: sbrk keeps a margin after the heap.
 * Each is weak, as some programs bring their own. */
#include <stdint.h>
#include <string.h>
#include <wasm_simd128.h>

#define FIRST(mask) __builtin_ctz(mask)

/* A program may inline these. Its compiler would take a read of 16 bytes for proof that a shorter array is not meant. */
static inline v128_t block_at(const void *at) {
  __asm__ volatile("" : "+r"(at) : : "memory");
  v128_t block = wasm_v128_load(at);
  __asm__ volatile("" : : : "memory");
  return block;
}

static inline unsigned matches(const void *at, v128_t wanted) {
  return wasm_i8x16_bitmask(wasm_i8x16_eq(block_at(at), wanted));
}

weak void *rawmemchr(const void *bytes, int byte) {
  v128_t wanted = wasm_i8x16_splat(byte);
  for (char *at = (char *)bytes;; at += 16) {
    unsigned found = matches(at, wanted);
    if (found) return at + FIRST(found);
  }
}

weak size_t strlen(const char *text) {
  for (const char *at = text;; at += 16) {
    unsigned found = matches(at, wasm_i8x16_const_splat(0));
    if (found) return at - text + FIRST(found);
  }
}

weak void *memchr(const void *bytes, int byte, size_t size) {
  v128_t wanted = wasm_i8x16_splat(byte);
  if (size == 0) return 0;
  for (char *at = (char *)bytes;; at += 16, size -= 16) {
    unsigned found = matches(at, wanted);
    if (found) return FIRST(found) < size ? at + FIRST(found) : 0;
    if (size <= 16) return 0;
  }
}

void *__memrchr(const void *bytes, int byte, size_t size) {
  v128_t wanted = wasm_i8x16_splat(byte);
  while (size > 0) {
    size_t count = size < 16 ? size : 16;
    size -= count;
    unsigned found = matches((char *)bytes + size, wanted) & ((1 << count) - 1);
    if (found) return (char *)bytes + size + 31 - __builtin_clz(found);
  }
  return 0;
}
weak_alias(__memrchr, memrchr);

char *__strchrnul(const char *text, int byte) {
  v128_t wanted = wasm_i8x16_splat(byte), zero = wasm_i8x16_const_splat(0);
  for (char *at = (char *)text;; at += 16) {
    v128_t block = block_at(at);
    unsigned found = wasm_i8x16_bitmask(wasm_v128_or(wasm_i8x16_eq(block, wanted), wasm_i8x16_eq(block, zero)));
    if (found) return at + FIRST(found);
  }
}
weak_alias(__strchrnul, strchrnul);

weak char *strchr(const char *text, int byte) {
  char *at = __strchrnul(text, byte);
  return *at == (char)byte ? at : 0;
}

static inline int difference(const void *left, const void *right, size_t at) {
  return ((const uint8_t *)left)[at] - ((const uint8_t *)right)[at];
}

weak int memcmp(const void *left, const void *right, size_t size) {
  for (size_t at = 0; at < size; at += 16) {
    unsigned found = matches((const char *)left + at, block_at((const char *)right + at)) ^ 0xffff;
    if (found) return at + FIRST(found) < size ? difference(left, right, at + FIRST(found)) : 0;
  }
  return 0;
}

static inline unsigned ends_or_differs(const char *left, const char *right) {
  v128_t block = block_at(left);
  v128_t same = wasm_v128_and(block, wasm_i8x16_eq(block, block_at(right)));
  return wasm_i8x16_bitmask(wasm_i8x16_eq(same, wasm_i8x16_const_splat(0)));
}

weak int strcmp(const char *left, const char *right) {
  for (;; left += 16, right += 16) {
    unsigned found = ends_or_differs(left, right);
    if (found) return difference(left, right, FIRST(found));
  }
}

weak int strncmp(const char *left, const char *right, size_t size) {
  for (size_t at = 0; at < size; at += 16) {
    unsigned found = ends_or_differs(left + at, right + at);
    if (found) return at + FIRST(found) < size ? difference(left, right, at + FIRST(found)) : 0;
  }
  return 0;
}

char *__stpcpy(char *restrict to, const char *restrict from) {
  size_t length = strlen(from);
  return (char *)memcpy(to, from, length + 1) + length;
}
weak_alias(__stpcpy, stpcpy);

weak char *strcpy(char *restrict to, const char *restrict from) { return memcpy(to, from, strlen(from) + 1); }
