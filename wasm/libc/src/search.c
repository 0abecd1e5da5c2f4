#include <string.h>
void *rawmemchr(const void *bytes, int wanted) { return memchr(bytes, wanted, 0x7fffffff); }
