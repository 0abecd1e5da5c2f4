/* From the kernel's first call to `main`, and back. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "kernel.h"
#include "locale_impl.h"

int __errno_value;
size_t __mb_cur_max = 1;
uint32_t __collation_rules;

#ifdef __HERMITSH_THREADS__
#define _start __start_process /* threads/create.c comes first */
#else
struct __pthread __only_thread = {
    .self = &__only_thread,
    .prev = &__only_thread,
    .next = &__only_thread,
    .tid = 1,
    .locale = &libc.global_locale,
    .robust_list.head = &__only_thread.robust_list.head,
};
#endif

int __argc;
char **__argv;

int __main_void(void);
void __wasm_call_ctors(void);
void __obey_stdbuf(void);

/* String functions read whole blocks, so memory must go on a little past the last string. */
#define OVERREAD_MARGIN 16

extern char __heap_base[];
static char *heap_end = __heap_base;

void *sbrk(intptr_t change) {
  char *old = heap_end, *new = (char *)((uintptr_t)old + change);
  if (change != 0 && ((new < old) != (change < 0) || (uintptr_t)new > -4096U || __hermitsh_brk(new + OVERREAD_MARGIN) < 0)) {
    errno = ENOMEM;
    return (void *)-1;
  }
  heap_end = new;
  return old;
}

/* The arguments and the environment lie at the start of the heap, where their size is no limit on the stack. */
static void load_strings(void) {
  size_t argc, argument_bytes, envc, environment_bytes;
  __wasi_args_sizes_get(&argc, &argument_bytes);
  __wasi_environ_sizes_get(&envc, &environment_bytes);
  size_t pointers = argc + 1 + envc + 1;
  __argv = sbrk((pointers * sizeof(char *) + argument_bytes + environment_bytes + 15) & -16);
  if (__argv == (void *)-1) __builtin_trap();
  char *bytes = (char *)(__argv + pointers);
  __argc = argc;
  __environ = __argv + argc + 1;
  __wasi_args_get(__argv, bytes);
  __wasi_environ_get(__environ, bytes + argument_bytes);
  __argv[argc] = __environ[envc] = 0;
}

/* Programs bring gnulib's error(), which drops the folder from their name. glibc's keeps it. */
extern weak void (*error_print_progname)(void);

static void print_full_name(void) {
  fputs(__progname_full, stderr);
  fputs(": ", stderr);
}

void _start(void) {
  static size_t no_auxiliary_vector[2];
  libc.auxv = no_auxiliary_vector;
  load_strings();
  __progname_full = __argc ? __argv[0] : "";
  char *slash = strrchr(__progname_full, '/');
  __progname = slash ? slash + 1 : __progname_full;
  if (slash && &error_print_progname) error_print_progname = print_full_name;
  __obey_stdbuf();
  __wasm_call_ctors();
  exit(__main_void());
}

_Noreturn void _Exit(int status) { __wasi_proc_exit(status & 0xff); }
