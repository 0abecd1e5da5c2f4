#include "musl-langinfo.h"

/* What `date` prints by default. */
#define _DATE_FMT 0x2006C
