#include "musl-stdio.h"

#undef BUFSIZ
#define BUFSIZ 8192

#if defined(_GNU_SOURCE) && !defined(RENAME_NOREPLACE)
#define RENAME_NOREPLACE (1 << 0)
#define RENAME_EXCHANGE (1 << 1)
int renameat2(int, const char *, int, const char *, unsigned);
#endif

#include <inline/stdio.h>
