/* For programs without threads. Only a signal or the timeout ends a wait, and there is never a waiter to wake. */
#include <unistd.h>
#include "futex.h"
#include "kernel.h"

SYSCALL(futex, volatile int *, word, int, operation, int, expected, const struct timespec *, timeout) {
  switch (operation & ~FUTEX_PRIVATE) {
    case FUTEX_WAIT: return *word != expected ? -EAGAIN : CALL(__hermitsh_poll(0, 0, milliseconds_of(timeout), 0)) ?: -ETIMEDOUT;
    case FUTEX_WAKE: return 0;
    default: return -ENOSYS;
  }
}

SYSCALL(gettid, void) { return getpid(); }
SYSCALL(tkill, int, thread, int, signal) { return __syscall(SYS_kill, getpid(), signal); }
