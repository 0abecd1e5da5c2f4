/* Programs use this for the few calls that older libcs had no function for. */
#include <stdarg.h>
#include <unistd.h>
#include "kernel.h"

long(syscall)(long number, ...) {
  va_list list;
  va_start(list, number);
  long outcome = -ENOSYS;
  if (number == SYS_getpid) outcome = getpid();
  if (number == SYS_gettid) outcome = __syscall(SYS_gettid);
  if (number == SYS_futex) {
    int *word = va_arg(list, int *), operation = va_arg(list, int), value = va_arg(list, int);
    outcome = __syscall(SYS_futex, word, operation, value, va_arg(list, struct timespec *));
  }
  if (number == SYS_getrandom) {
    void *buffer = va_arg(list, void *);
    outcome = __syscall(SYS_getrandom, buffer, va_arg(list, size_t));
  }
  va_end(list);
  return __syscall_ret(outcome);
}
