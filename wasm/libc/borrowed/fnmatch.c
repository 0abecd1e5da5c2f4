/* glibc's fnmatch, which has FNM_EXTMATCH. */
#include <wchar.h>

static wchar_t *wmempcpy(wchar_t *to, const wchar_t *from, size_t count) { return wmemcpy(to, from, count) + count; }

#include "posix/fnmatch.c"
