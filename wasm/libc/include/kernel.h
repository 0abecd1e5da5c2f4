/* How the libc calls the kernel. */
#ifndef HERMITSH_KERNEL_H
#define HERMITSH_KERNEL_H

#include <errno.h>
#include <stdbool.h>
#include <sys/uio.h>
#include <time.h>
#include "hermitsh-imports.h"
#include "syscall.h"

#define WASI_IMPORT(name) __attribute__((import_module("wasi_snapshot_preview1"), import_name(#name))) int __wasi_##name
WASI_IMPORT(args_sizes_get)(size_t *count, size_t *bytes);
WASI_IMPORT(args_get)(char **pointers, char *bytes);
WASI_IMPORT(environ_sizes_get)(size_t *count, size_t *bytes);
WASI_IMPORT(environ_get)(char **pointers, char *bytes);
WASI_IMPORT(fd_read)(int fd, const struct iovec *parts, int count, size_t *done);
WASI_IMPORT(fd_write)(int fd, const struct iovec *parts, int count, size_t *done);
WASI_IMPORT(fd_pread)(int fd, const struct iovec *parts, int count, int64_t offset, size_t *done);
WASI_IMPORT(fd_pwrite)(int fd, const struct iovec *parts, int count, int64_t offset, size_t *done);
WASI_IMPORT(fd_seek)(int fd, int64_t offset, int whence, int64_t *position);
WASI_IMPORT(fd_close)(int fd);
WASI_IMPORT(fd_sync)(int fd);
WASI_IMPORT(fd_filestat_set_size)(int fd, int64_t size);
WASI_IMPORT(fd_allocate)(int fd, int64_t offset, int64_t size);
WASI_IMPORT(clock_time_get)(int clock, int64_t precision, uint64_t *nanoseconds);
WASI_IMPORT(clock_res_get)(int clock, uint64_t *nanoseconds);
WASI_IMPORT(random_get)(void *buffer, size_t size);
WASI_IMPORT(sched_yield)(void);
__attribute__((import_module("wasi_snapshot_preview1"), import_name("proc_exit"))) _Noreturn void __wasi_proc_exit(int);

/* A WASI errno as a negated Linux one. */
long __from_wasi(int error);

/* Runs the handlers that are due. True if there was none without SA_RESTART. */
bool __deliver_signals(void);

/* Makes a call, then runs any handlers that are due. */
#define CALL(call)                                       \
  ({                                                     \
    long outcome_ = (call);                              \
    if (__hermitsh_signal_due) __deliver_signals();      \
    outcome_;                                            \
  })

/* The same, for a call that SA_RESTART repeats. */
#define RESTARTING(call)                                                        \
  ({                                                                            \
    long outcome_;                                                              \
    do outcome_ = (call);                                                       \
    while (__hermitsh_signal_due && __deliver_signals() && outcome_ == -EINTR); \
    outcome_;                                                                   \
  })

/* A WASI call's outcome in Linux's form: `value` is read after it succeeds. */
#define WASI(call, value)                       \
  ({                                            \
    int error_ = __wasi_##call;                 \
    error_ ? __from_wasi(error_) : (long)(value); \
  })

#undef sys_open

/* Defines a Linux system call for musl, as in SYSCALL(dup2, int, from, int, to) { ... }. It returns a value or a
 * negated errno. Other calls in the same file can use it as sys_dup2. */
#define SYSCALL(name, ...) SYSCALL_OF(SYS_##name, sys_##name, SYSCALL_ARITY(__VA_ARGS__), __VA_ARGS__)
#define SYSCALL_OF(number, function, arity, ...)                                                        \
  static long function(__SYSCALL_CONCAT(PARAMETERS_, arity)(__VA_ARGS__));                              \
  long __SYSCALL_HANDLER(number)(syscall_arg_t a1, syscall_arg_t a2, syscall_arg_t a3, syscall_arg_t a4, \
                                 syscall_arg_t a5, syscall_arg_t a6) {                                  \
    return function(__SYSCALL_CONCAT(ARGUMENTS_, arity)(a1, a2, a3, a4, a5, a6, __VA_ARGS__));          \
  }                                                                                                     \
  static long function(__SYSCALL_CONCAT(PARAMETERS_, arity)(__VA_ARGS__))

#define SYSCALL_ARITY(...) SYSCALL_COUNT(__VA_ARGS__, 6, _, 5, _, 4, _, 3, _, 2, _, 1, 0)
#define SYSCALL_COUNT(a, b, c, d, e, f, g, h, i, j, k, l, count, ...) count
#define PARAMETERS_0(none) void
#define PARAMETERS_1(type, name) type name
#define PARAMETERS_2(type, name, ...) type name, PARAMETERS_1(__VA_ARGS__)
#define PARAMETERS_3(type, name, ...) type name, PARAMETERS_2(__VA_ARGS__)
#define PARAMETERS_4(type, name, ...) type name, PARAMETERS_3(__VA_ARGS__)
#define PARAMETERS_5(type, name, ...) type name, PARAMETERS_4(__VA_ARGS__)
#define PARAMETERS_6(type, name, ...) type name, PARAMETERS_5(__VA_ARGS__)
#define ARGUMENTS_0(...)
#define ARGUMENTS_1(a, b, c, d, e, f, type, name) (type)a
#define ARGUMENTS_2(a, b, c, d, e, f, type, name, ...) (type)a, ARGUMENTS_1(b, c, d, e, f, , __VA_ARGS__)
#define ARGUMENTS_3(a, b, c, d, e, f, type, name, ...) (type)a, ARGUMENTS_2(b, c, d, e, f, , __VA_ARGS__)
#define ARGUMENTS_4(a, b, c, d, e, f, type, name, ...) (type)a, ARGUMENTS_3(b, c, d, e, f, , __VA_ARGS__)
#define ARGUMENTS_5(a, b, c, d, e, f, type, name, ...) (type)a, ARGUMENTS_4(b, c, d, e, f, , __VA_ARGS__)
#define ARGUMENTS_6(a, b, c, d, e, f, type, name, ...) (type)a, ARGUMENTS_5(b, c, d, e, f, , __VA_ARGS__)

static inline bool is_valid_timespec(const struct timespec *time) {
  return time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < 1000000000;
}

/* No time at all means for ever. */
static inline double milliseconds_of(const struct timespec *time) {
  return time ? time->tv_sec * 1e3 + time->tv_nsec / 1e6 : -1;
}

static inline struct timespec timespec_of(double milliseconds) {
  if (milliseconds <= 0) return (struct timespec){0};
  time_t seconds = milliseconds / 1e3;
  long nanoseconds = (milliseconds - seconds * 1e3) * 1e6;
  return (struct timespec){.tv_sec = seconds, .tv_nsec = nanoseconds > 999999999 ? 999999999 : nanoseconds};
}

double __monotonic_milliseconds(void);

#endif
