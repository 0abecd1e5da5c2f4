#include "kernel.h"
#include "pthread_impl.h"

struct thread {
  struct pthread musl; /* first, so that a pthread_t points here */
  struct hermitsh_thread registers;
  int (*run)(void *);
  void *argument, *locals;
  /* Where it is, as far as cancelling it goes. */
  enum { ELSEWHERE, IN_CALL, IN_SLEEP } stands;
};

#define CURRENT_THREAD ((struct thread *)__current_thread)
