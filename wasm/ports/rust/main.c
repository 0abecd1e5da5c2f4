/* What every program in Rust is linked with. */
#define _GNU_SOURCE
#include <sched.h>

/* Our libc calls `main` by the name that clang gives it. */
int rust_main(int, char **) __asm__("main");

int __main_argc_argv(int argc, char **argv) { return rust_main(argc, argv); }

/* Crates start a thread for each processor. Ours take turns, so more than one would only be slower. */
int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
  __builtin_memset(set, 0, size);
  CPU_SET_S(0, size, set);
  return 0;
}
