/* glibc takes an empty name, which musl refuses. */
#include <stdlib.h>
#pragma clang diagnostic ignored "-Wparentheses"
#define putenv musl_putenv
#include <src/env/putenv.c>
#undef putenv

int putenv(char *entry) { return *entry == '=' ? __putenv(entry, 0, 0) : musl_putenv(entry); }
