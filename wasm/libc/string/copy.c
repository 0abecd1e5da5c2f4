/* An engine runs memory.copy and memory.fill as calls out of wasm, which only pay for themselves on long blocks. */
#include <stdint.h>
#include <string.h>
#include <wasm_simd128.h>

#define LONG_BLOCK 512
#define BULK __attribute__((target("bulk-memory"), noinline))

typedef uint64_t __attribute__((aligned(1), may_alias)) loose64;
typedef uint32_t __attribute__((aligned(1), may_alias)) loose32;

static BULK void *memmove_long(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
static BULK void *memset_long(void *to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

/* Both ends are read before either is written, so the blocks may overlap. */
#define MOVE_ENDS(type)                                                               \
  do {                                                                                \
    type head = *(const type *)from, tail = *(const type *)(from + size - sizeof head); \
    *(type *)to = head;                                                               \
    *(type *)(to + size - sizeof head) = tail;                                        \
  } while (0)

void *memmove(void *destination, const void *source, size_t size) {
  char *to = destination;
  const char *from = source;
  if (size <= 16) {
    if (size >= 8) {
      MOVE_ENDS(loose64);
    } else if (size >= 4) {
      MOVE_ENDS(loose32);
    } else if (size > 0) {
      char middle = from[size / 2];
      MOVE_ENDS(char);
      to[size / 2] = middle;
    }
    return to;
  }
  if (size > LONG_BLOCK || (size > 32 && (uintptr_t)to - (uintptr_t)from < size)) return memmove_long(to, from, size);
  v128_t tail = wasm_v128_load(from + size - 16);
#pragma clang loop unroll(disable)
  for (size_t at = 0; at < size - 16; at += 16) wasm_v128_store(to + at, wasm_v128_load(from + at));
  wasm_v128_store(to + size - 16, tail);
  return to;
}

void *memcpy(void *restrict, const void *restrict, size_t) __attribute__((alias("memmove")));

void *memset(void *destination, int byte, size_t size) {
  char *to = destination;
  if (size > LONG_BLOCK) return memset_long(to, byte, size);
  if (size >= 16) {
    v128_t bytes = wasm_i8x16_splat(byte);
#pragma clang loop unroll(disable)
    for (size_t at = 0; at < size - 16; at += 16) wasm_v128_store(to + at, bytes);
    wasm_v128_store(to + size - 16, bytes);
  } else if (size >= 8) {
    *(loose64 *)to = *(loose64 *)(to + size - 8) = (uint8_t)byte * 0x0101010101010101ULL;
  } else if (size >= 4) {
    *(loose32 *)to = *(loose32 *)(to + size - 4) = (uint8_t)byte * 0x01010101U;
  } else if (size > 0) {
    to[0] = to[size / 2] = to[size - 1] = byte;
  }
  return to;
}
