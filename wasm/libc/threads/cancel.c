/* musl looks at the program counter to tell whether a thread is in a cancellation point. Here the thread says so. */
#include "threads.h"

static bool is_cancelled(void) { return __current_thread->cancel && __current_thread->canceldisable != PTHREAD_CANCEL_DISABLE; }

/* A wait for a condition masks cancellation, to be told of it and take its mutex first. */
static long act_on_cancel(void) {
  if (__current_thread->canceldisable == PTHREAD_CANCEL_ENABLE) pthread_exit(PTHREAD_CANCELED);
  __current_thread->canceldisable = PTHREAD_CANCEL_DISABLE;
  return -ECANCELED;
}

void __testcancel(void) {
  if (__current_thread->cancel && !__current_thread->canceldisable) act_on_cancel();
}

long __enter_cancellation_point(long number) {
  if (is_cancelled()) return act_on_cancel();
  CURRENT_THREAD->stands = number == SYS_nanosleep || number == SYS_clock_nanosleep ? IN_SLEEP : IN_CALL;
  return 0;
}

long __leave_cancellation_point(long outcome) {
  CURRENT_THREAD->stands = ELSEWHERE;
  return outcome == -EINTR && is_cancelled() ? act_on_cancel() : outcome;
}

/* A call that has been answered must keep its result, so it is only interrupted. A sleep has none, and may not have begun. */
static void on_cancel(int signal) {
  if (__current_thread->cancelasync || CURRENT_THREAD->stands == IN_SLEEP) __testcancel();
}

int pthread_cancel(pthread_t thread) {
  __libc_sigaction(SIGCANCEL, &(struct sigaction){.sa_handler = on_cancel}, 0);
  thread->cancel = 1;
  bool acts_now = thread->cancelasync || ((struct thread *)thread)->stands != ELSEWHERE;
  return acts_now && thread->canceldisable != PTHREAD_CANCEL_DISABLE ? pthread_kill(thread, SIGCANCEL) : 0;
}
