/* A process has one thread, and handlers run only at calls and loop heads, so plain accesses are atomic. */
#define a_cas a_cas
static inline int a_cas(volatile int *place, int expected, int value) {
  int old = *place;
  if (old == expected) *place = value;
  return old;
}

#define a_barrier() ((void)0)
#define a_crash() __builtin_trap()
#define a_ctz_32(x) __builtin_ctz(x)
#define a_ctz_64(x) __builtin_ctzll(x)
#define a_clz_64(x) __builtin_clzll(x)
