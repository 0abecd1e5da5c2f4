/* The linker takes this file only if the program's `main` has three parameters. */
#include <unistd.h>

int main(int, char **, char **);

int __main_argc_argv(int argc, char **argv) { return main(argc, argv, __environ); }
