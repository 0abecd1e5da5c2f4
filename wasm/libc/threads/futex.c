#include "threads.h"

#define FUTEX_WAKE_BITSET 10

/* As on Linux, only a wait with no timeout is repeated after a handler. */
static long wait_at(volatile int *word, int expected, double milliseconds) {
  if (milliseconds < 0) return RESTARTING(__hermitsh_futex_wait(word, expected, -1));
  return CALL(__hermitsh_futex_wait(word, expected, milliseconds));
}

static double time_until(clockid_t clock, const struct timespec *deadline) {
  struct timespec now;
  clock_gettime(clock, &now);
  double left = (deadline->tv_sec - now.tv_sec) * 1e3 + (deadline->tv_nsec - now.tv_nsec) / 1e6;
  return left > 0 ? left : 0;
}

/* A waiter must expect to be woken for nothing. So one is woken in place of being moved, and whatever its bits. */
SYSCALL(futex, volatile int *, word, int, operation, int, value, const struct timespec *, time) {
  int command = operation & ~(FUTEX_PRIVATE | FUTEX_CLOCK_REALTIME);
  clockid_t clock = operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  if ((command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) && time && !is_valid_timespec(time)) return -EINVAL;
  switch (command) {
    case FUTEX_WAIT: return wait_at(word, value, milliseconds_of(time));
    case FUTEX_WAIT_BITSET: return wait_at(word, value, time ? time_until(clock, time) : -1);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET: return CALL(__hermitsh_futex_wake(word, value));
    case FUTEX_REQUEUE: return CALL(__hermitsh_futex_wake(word, INT_MAX));
    default: return -ENOSYS;
  }
}
