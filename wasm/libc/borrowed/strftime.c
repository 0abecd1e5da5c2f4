/* glibc's strftime, for its flags, widths and extra conversions. */
#include "locale-times.h"

#define STDC_HEADERS 1
#define HAVE_LIMITS_H 1
#define HAVE_MEMCPY 1
#define HAVE_STRFTIME 0
#define HAVE_TM_GMTOFF 1
#define HAVE_TM_ZONE 1
#define HAVE_TZNAME 1
#define HAVE_TZSET 1
#define MULTIBYTE_IS_FORMAT_SAFE 1
#define HAVE_LOCALTIME_R 1
#include "time/strftime_l.c"
