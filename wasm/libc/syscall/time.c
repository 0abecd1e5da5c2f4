#include <signal.h>
#include <sys/time.h>
#include "kernel.h"

enum { WASI_REALTIME, WASI_MONOTONIC, WASI_PROCESS_TIME, WASI_THREAD_TIME, NO_CLOCK };

static int wasi_clock(clockid_t clock) {
  switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE: return WASI_REALTIME;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_BOOTTIME: return WASI_MONOTONIC;
    case CLOCK_PROCESS_CPUTIME_ID: return WASI_PROCESS_TIME;
    case CLOCK_THREAD_CPUTIME_ID: return WASI_THREAD_TIME;
    default: return NO_CLOCK;
  }
}

static long store(struct timespec *out, uint64_t nanoseconds) {
  if (out) *out = (struct timespec){.tv_sec = nanoseconds / 1000000000, .tv_nsec = nanoseconds % 1000000000};
  return 0;
}

SYSCALL(clock_gettime, clockid_t, clock, struct timespec *, out) {
  uint64_t now;
  return wasi_clock(clock) == NO_CLOCK ? -EINVAL : CALL(WASI(clock_time_get(wasi_clock(clock), 1, &now), store(out, now)));
}

SYSCALL(clock_getres, clockid_t, clock, struct timespec *, out) {
  uint64_t step;
  return wasi_clock(clock) == NO_CLOCK ? -EINVAL : CALL(WASI(clock_res_get(wasi_clock(clock), &step), store(out, step)));
}

SYSCALL(clock_settime, void) { return -EPERM; }

static double read_clock(clockid_t clock) {
  struct timespec now = {0};
  sys_clock_gettime(clock, &now);
  return milliseconds_of(&now);
}

double __monotonic_milliseconds(void) { return read_clock(CLOCK_MONOTONIC); }

SYSCALL(clock_nanosleep, clockid_t, clock, int, flags, const struct timespec *, time, struct timespec *, left) {
  if (!is_valid_timespec(time) || wasi_clock(clock) > WASI_MONOTONIC) return -EINVAL;
  bool absolute = flags & TIMER_ABSTIME;
  double start = read_clock(clock), length = milliseconds_of(time) - (absolute ? start : 0);
  long outcome = CALL(__hermitsh_poll(0, 0, length > 0 ? length : 0, 0));
  if (outcome == -EINTR && left && !absolute) *left = timespec_of(length - (read_clock(clock) - start));
  return outcome;
}

SYSCALL(nanosleep, const struct timespec *, time, struct timespec *, left) {
  return sys_clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
}

static long set_timer(const struct itimerspec *set, struct itimerspec *old) {
  if (set && !(is_valid_timespec(&set->it_value) && is_valid_timespec(&set->it_interval))) return -EINVAL;
  double previous[2];
  const double *wanted = set ? (double[]){milliseconds_of(&set->it_value), milliseconds_of(&set->it_interval)} : 0;
  long outcome = CALL(__hermitsh_setitimer(wanted, previous));
  if (outcome == 0 && old) *old = (struct itimerspec){timespec_of(previous[1]), timespec_of(previous[0])};
  return outcome;
}

weak int setitimer(int which, const struct itimerval *restrict set, struct itimerval *restrict old) {
  struct itimerspec wanted, previous;
  if (which != ITIMER_REAL) return __syscall_ret(-ENOSYS);
  if (set) {
    TIMEVAL_TO_TIMESPEC(&set->it_value, &wanted.it_value);
    TIMEVAL_TO_TIMESPEC(&set->it_interval, &wanted.it_interval);
  }
  if (__syscall_ret(set_timer(set ? &wanted : 0, &previous))) return -1;
  if (old) {
    TIMESPEC_TO_TIMEVAL(&old->it_value, &previous.it_value);
    TIMESPEC_TO_TIMEVAL(&old->it_interval, &previous.it_interval);
  }
  return 0;
}

weak int getitimer(int which, struct itimerval *old) { return setitimer(which, 0, old); }

/* A process has one timer, which raises SIGALRM. */
bool __has_posix_timer;
static clockid_t timer_clock;

weak int timer_create(clockid_t clock, struct sigevent *restrict event, timer_t *restrict out) {
  if (wasi_clock(clock) > WASI_MONOTONIC) return __syscall_ret(-ENOTSUP);
  if (event && (event->sigev_notify != SIGEV_SIGNAL || event->sigev_signo != SIGALRM)) return __syscall_ret(-ENOTSUP);
  if (__has_posix_timer) return __syscall_ret(-EAGAIN);
  __has_posix_timer = true;
  timer_clock = clock;
  *out = &timer_clock;
  return 0;
}

weak int timer_settime(timer_t timer, int flags, const struct itimerspec *restrict set, struct itimerspec *restrict old) {
  struct itimerspec relative = *set;
  if (flags & TIMER_ABSTIME && milliseconds_of(&set->it_value) > 0) {
    double left = milliseconds_of(&set->it_value) - read_clock(timer_clock);
    relative.it_value = timespec_of(left > 0.001 ? left : 0.001);
  }
  return __syscall_ret(set_timer(&relative, old));
}

weak int timer_gettime(timer_t timer, struct itimerspec *old) { return __syscall_ret(set_timer(0, old)); }

weak int timer_delete(timer_t timer) {
  __has_posix_timer = false;
  return __syscall_ret(set_timer(&(struct itimerspec){0}, 0));
}
