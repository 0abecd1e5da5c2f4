/* The `main` of a program that holds several commands. together.ts writes commands.def. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define COMMAND(name, start) int start(int, char **);
#include "commands.def"
#undef COMMAND

#define SELECTOR "--command="

typedef int Main(int, char **);

static Main *main_of(const char *wanted) {
#define COMMAND(name, start) if (strcmp(wanted, name) == 0) return start;
#include "commands.def"
  return 0;
}

int main(int argc, char **argv) {
  Main *start = main_of(program_invocation_short_name);
  /* Under any other name, the kernel puts the program and its selector before the arguments. */
  if (!start && argc > 2 && strncmp(argv[1], SELECTOR, strlen(SELECTOR)) == 0) {
    start = main_of(argv[1] + strlen(SELECTOR));
    argc -= 2;
    argv += 2;
    char *slash = strrchr(argv[0], '/');
    program_invocation_name = argv[0];
    program_invocation_short_name = slash ? slash + 1 : argv[0];
  }
  if (start) return start(argc, argv);
  fprintf(stderr, "%s: this program has no such command\n", program_invocation_name);
  return 127;
}
