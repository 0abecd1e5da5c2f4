/* Turns each system call into a direct call of __sys_NUMBER (see wasm/libc/syscall), so that a program links and
 * imports only the calls that it uses. */
#ifndef HERMITSH_SYSCALL_H
#define HERMITSH_SYSCALL_H
#include "musl-syscall.h"

typedef long syscall_handler(syscall_arg_t, syscall_arg_t, syscall_arg_t, syscall_arg_t, syscall_arg_t, syscall_arg_t);

#define __SYSCALL_HANDLER(number) __SYSCALL_CONCAT(__sys_, number)
#define __SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                    \
  ({                                                                                       \
    extern syscall_handler __SYSCALL_HANDLER(number);                                      \
    __SYSCALL_HANDLER(number)(__scc(a), __scc(b), __scc(c), __scc(d), __scc(e), __scc(f)); \
  })

#undef __syscall
#undef __syscall_cp
#undef __socketcall
#undef __socketcall_cp
#undef __sys_open
#undef __sys_open_cp
#define __syscall(...) __SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define __socketcall(name, ...) __syscall(SYS_##name, __VA_ARGS__)
#define __socketcall_cp(name, ...) __syscall_cp(SYS_##name, __VA_ARGS__)
#define __sys_open(...) __syscall(SYS_open, __VA_ARGS__)
#define __sys_open_cp(...) __syscall_cp(SYS_open, __VA_ARGS__)

#ifdef __HERMITSH_THREADS__
hidden long __enter_cancellation_point(long number), __leave_cancellation_point(long outcome);
#define __CANCELLABLE(number, call) (__enter_cancellation_point(number) ?: __leave_cancellation_point(call))
#else
#define __CANCELLABLE(number, call) (call)
#endif
#define __SYSCALL_NUMBER(number, ...) number
#define __syscall_cp(...) __CANCELLABLE(__SYSCALL_NUMBER(__VA_ARGS__), __syscall(__VA_ARGS__))

#endif
