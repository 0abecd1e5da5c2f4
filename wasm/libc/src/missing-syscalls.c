/* Every call that wasm/libc/syscall does not define. */
#include "kernel.h"

static long missing(syscall_arg_t a, syscall_arg_t b, syscall_arg_t c, syscall_arg_t d, syscall_arg_t e, syscall_arg_t f) {
  return -ENOSYS;
}

#define ONE(number) weak_alias(missing, __sys_##number);
#define TEN(n) ONE(n##0) ONE(n##1) ONE(n##2) ONE(n##3) ONE(n##4) ONE(n##5) ONE(n##6) ONE(n##7) ONE(n##8) ONE(n##9)
#define HUNDRED(n) TEN(n##0) TEN(n##1) TEN(n##2) TEN(n##3) TEN(n##4) TEN(n##5) TEN(n##6) TEN(n##7) TEN(n##8) TEN(n##9)
HUNDRED() HUNDRED(1) HUNDRED(2) HUNDRED(3) HUNDRED(4) TEN()
