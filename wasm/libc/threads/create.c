/* What musl's threads expect of Linux and of start-up. A thread's stack, frames and variables are one block of the heap. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "threads.h"

static int start_thread(int (*run)(void *), void *stack, int flags, void *argument, int *tid, struct pthread *thread, volatile int *);
#define __clone start_thread
#include <src/thread/pthread_create.c>

/* All of it counts against memoryBytes, so it is far below Linux's 8 MiB. */
#define USUAL_STACK_BYTES (768 << 10)
#define LOCALS_ALIGNMENT 64

static struct thread first = {
    .musl = {.self = &first.musl, .prev = &first.musl, .next = &first.musl, .detach_state = DT_JOINABLE,
             .locale = &libc.global_locale, .robust_list.head = &first.musl.robust_list.head},
};
struct pthread *__current_thread = &first.musl;
void *__hermitsh_thread_locals;
volatile int __thread_list_lock, __eintr_valid_flag = 1;

void __start_process(void);
void __note_locale(void);

static char *aligned(char *at) { return at + (-(uintptr_t)at & (LOCALS_ALIGNMENT - 1)); }

static void *fresh_locals(char *room) {
  return memcpy(aligned(room), (void *)__hermitsh_thread_locals_image(), __hermitsh_thread_locals_size());
}

void *__copy_tls(unsigned char *room) {
  struct thread *thread = (void *)aligned((char *)room);
  thread->locals = fresh_locals((char *)(thread + 1));
  return thread;
}

void _start(void) {
  if (CURRENT_THREAD != &first) CURRENT_THREAD->run(CURRENT_THREAD->argument);
  size_t locals_room = (__hermitsh_thread_locals_size() + 2 * LOCALS_ALIGNMENT) & -LOCALS_ALIGNMENT;
  char *room = sbrk(locals_room);
  if (room == (void *)-1) __builtin_trap();
  __hermitsh_thread_locals = first.locals = fresh_locals(room);
  first.musl.tid = __hermitsh_gettid();
  libc.tls_size = (sizeof first + 2 * LOCALS_ALIGNMENT + locals_room) & -LOCALS_ALIGNMENT;
  libc.can_do_threads = 1;
  __default_stacksize = USUAL_STACK_BYTES;
  __start_process();
}

void __hermitsh_switch_thread(struct hermitsh_thread *registers) {
  struct thread *next = registers ? (void *)((char *)registers - offsetof(struct thread, registers)) : &first;
  if (next == CURRENT_THREAD) return;
  if (__current_thread) __current_thread->errno_val = errno;
  __current_thread = &next->musl;
  __hermitsh_thread_locals = next->locals;
  errno = next->musl.errno_val;
  __note_locale();
}

/* As in the first thread, the lowest third holds suspended frames. */
static int start_thread(int (*run)(void *), void *stack, int flags, void *argument, int *tid, struct pthread *musl, volatile int *lock) {
  struct thread *thread = (struct thread *)musl;
  uintptr_t lowest = (uintptr_t)musl->stack - musl->stack_size, frames_end = (lowest + musl->stack_size / 3) & -16;
  thread->registers = (struct hermitsh_thread){(uintptr_t)stack & -16, frames_end, lowest, frames_end};
  thread->run = run;
  thread->argument = argument;
  return CALL(__hermitsh_thread_create(&thread->registers, tid));
}

/* No other thread runs before this one has gone, so it may stand on a stack that it has freed. */
static _Noreturn void leave(void) {
  __current_thread = 0;
  __hermitsh_thread_exit(&__thread_list_lock);
  __builtin_trap();
}

SYSCALL(exit, void) { leave(); }

void __unmapself(void *start, size_t size) {
  __syscall(SYS_munmap, start, size);
  leave();
}

SYSCALL(gettid, void) { return CALL(__hermitsh_gettid()); }
SYSCALL(tkill, int, thread, int, signal) { return CALL(__hermitsh_tkill(thread, signal)); }

/* pthread_exit frees robust mutexes itself, and no other process can see them. */
SYSCALL(get_robust_list, void) { return 0; }
SYSCALL(set_robust_list, void) { return 0; }

/* The kernel keeps ids for the whole process. */
void __synccall(void (*function)(void *), void *argument) { function(argument); }
