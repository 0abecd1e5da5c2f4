/* Our libc calls `main` by the name that clang gives it. */
int rust_main(int, char **) __asm__("main");

int __main_argc_argv(int argc, char **argv) { return rust_main(argc, argv); }
