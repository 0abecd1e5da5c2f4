/* glibc's strptime, which knows %z, %s and more. */
#include <strings.h>
#include <time.h>
#include "libc-config.h"

#define HAVE_LOCALTIME_R 1
#define __strncasecmp_l(left, right, size, locale) strncasecmp(left, right, size)

/* Our locales have no eras, but it looks for one even outside glibc. */
struct era_entry {
  int start_date[1], offset, absolute_direction;
};
#define _nl_select_era_entry(number) 0

#include "time/strptime_l.c"
