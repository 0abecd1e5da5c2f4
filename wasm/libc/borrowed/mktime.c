/* glibc's mktime and timegm. */
#define NEED_MKTIME_WORKING 1
#define NEED_MKTIME_INTERNAL 1
#define mktime_internal __mktime_by_guessing /* gnulib has one too */
#include "time/mktime.c"
#include "time/timegm.c"
