/* glibc's fnmatch, which has FNM_EXTMATCH, and whose ranges follow the locale. */
#include "locale-data.h"

static wchar_t *wmempcpy(wchar_t *to, const wchar_t *from, size_t count) { return wmemcpy(to, from, count) + count; }

#define _LIBC 1
#define __CONCAT(left, right) left##right
#define __fnmatch fnmatch
#define __wmemcmp wmemcmp
#define _ISCTYPE(byte, class) iswctype(btowc(byte), class)
#include "posix/fnmatch.c"
