#include "musl-stdlib.h"

#if defined(_GNU_SOURCE) || defined(_BSD_SOURCE)
int rpmatch(const char *);
#endif

#include <inline/stdlib.h>
