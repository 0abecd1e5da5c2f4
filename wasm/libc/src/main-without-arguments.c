/* Clang names `main` after its parameters, since a wasm call must match them. The linker takes this file only if the
 * program has no main(void). */
extern int __argc;
extern char **__argv;
int __main_argc_argv(int, char **);

int __main_void(void) { return __main_argc_argv(__argc, __argv); }
