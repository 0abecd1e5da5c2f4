/* Handlers run, and threads change places, only at calls and loop heads. So plain accesses are atomic. */
#define a_cas a_cas
static inline int a_cas(volatile int *place, int expected, int value) {
  int old = *place;
  if (old == expected) *place = value;
  return old;
}

#define a_swap a_swap
static inline int a_swap(volatile int *place, int value) {
  int old = *place;
  *place = value;
  return old;
}

#define a_fetch_add a_fetch_add
static inline int a_fetch_add(volatile int *place, int change) { return a_swap(place, (unsigned)*place + change); }

#define a_barrier() ((void)0)
#define a_crash() __builtin_trap()
#define a_ctz_32(x) __builtin_ctz(x)
#define a_ctz_64(x) __builtin_ctzll(x)
#define a_clz_64(x) __builtin_clzll(x)
