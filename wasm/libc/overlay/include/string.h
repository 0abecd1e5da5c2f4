#include "musl-string.h"

#ifdef _GNU_SOURCE
void *rawmemchr(const void *, int);
#endif
