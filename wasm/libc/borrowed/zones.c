/* glibc's time zones, for its reading of odd TZ values and its choices around a change of offset. */
#include <byteswap.h>
#include <endian.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include "libc-config.h"

#define __time64_t time_t
#define __stat64_t64 stat
#define __stat64_time64 stat
#define __fstat64_time64 fstat
#define __fileno fileno
#define __fread_unlocked fread
#define __ftello ftello
#define __getc_unlocked getc
#define __feof_unlocked feof
#define __asprintf asprintf
#define __strdup strdup
#define __strnlen strnlen
#define __mempcpy mempcpy
#define __libc_enable_secure 0
#define __errordecl(name, message) void name(void)
#define __libc_fatal(message) abort()
#define __snprintf snprintf
#define __tzname tzname
#define __daylight daylight
#define __timezone timezone
#define __tzset tzset
#define __isleap(year) ((year) % 4 == 0 && ((year) % 100 != 0 || (year) % 400 == 0))
#define libc_freeres_ptr(declaration) declaration
#define libc_freeres_fn(name) static void name(void)

extern int __use_tzfile;
static const unsigned short __mon_yday[2][13] = {{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365},
                                                 {0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335, 366}};
char *__tzstring(const char *);
void __tzfile_read(const char *, size_t, char **);
void __tzfile_compute(time_t, int, long *, int *, struct tm *);
void __tzfile_default(const char *, const char *, int, int);
void __tzset_parse_tz(const char *);
void __tz_compute(time_t, struct tm *, int);
int __offtime(time_t, long, struct tm *);
struct tm _tmbuf;

#include "time/tzset.c"
#include "time/tzfile.c"
#include "time/offtime.c"
#include "malloc/alloc_buffer_allocate.c"
#include "malloc/alloc_buffer_alloc_array.c"
#include "malloc/alloc_buffer_create_failure.c"

struct tm *localtime_r(const time_t *restrict time, struct tm *restrict out) { return __tz_convert(*time, 1, out); }
struct tm *gmtime_r(const time_t *restrict time, struct tm *restrict out) { return __tz_convert(*time, 0, out); }
struct tm *localtime(const time_t *time) { return localtime_r(time, &_tmbuf); }
struct tm *gmtime(const time_t *time) { return gmtime_r(time, &_tmbuf); }
