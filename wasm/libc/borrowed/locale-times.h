/* How glibc's strftime and strptime ask the locale. Ours have no eras, and no other digits or forms of a month. */
#include <langinfo.h>
#include <stdint.h>
#include <time.h>
#include "libc-config.h"

#define _NL_CURRENT(category, item) nl_langinfo(item)
#define _NL_CURRENT_WORD(category, item) 0
#define ALTMON_1 MON_1
#define _NL_ABALTMON_1 ABMON_1
#define _nl_get_alt_digit(number) 0
#define _nl_parse_alt_digit(text) -1

struct era_entry {
  int start_date[1], stop_date[1], offset, absolute_direction;
  const char *era_name, *era_format;
};
#define _nl_select_era_entry(number) 0
