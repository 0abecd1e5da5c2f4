/* glibc's regular expressions. */
#define HAVE_WCTYPE_H 1
#define HAVE_ISWCTYPE 1

/* Outside glibc this function takes no collation tables, but its caller still passes them. */
#define build_collating_symbol(bytes, wide, room, name, ...) build_collating_symbol(bytes, wide, room, name)

#include "posix/regex.c"
