/* glibc's strptime, which knows %z, %s and more. */
#include <strings.h>
#include "locale-times.h"

#define HAVE_LOCALTIME_R 1
#define __strncasecmp_l(left, right, size, locale) strncasecmp(left, right, size)

#include "time/strptime_l.c"
