/* For programs without threads. musl's mutexes and keys work as they are. */
#include <stdlib.h>
#include "pthread_impl.h"

int __pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict options, void *(*run)(void *), void *restrict argument) {
  return EAGAIN;
}
weak_alias(__pthread_create, pthread_create);

_Noreturn void __pthread_exit(void *result) { exit(0); }
weak_alias(__pthread_exit, pthread_exit);

int pthread_cancel(pthread_t thread) { return ENOSYS; }
void __tl_lock(void) {}
void __tl_unlock(void) {}
void __tl_sync(pthread_t thread) {}
volatile int __thread_list_lock, __eintr_valid_flag = 1;
void __synccall(void (*function)(void *), void *argument) { function(argument); }
