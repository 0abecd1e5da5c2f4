#include "musl-limits.h"

/* glibc's values. */
#undef MB_LEN_MAX
#define MB_LEN_MAX 16
#ifdef PATH_MAX
#undef ARG_MAX
#undef NGROUPS_MAX
#undef HOST_NAME_MAX
#undef LINE_MAX
#undef RE_DUP_MAX
#undef CHARCLASS_NAME_MAX
#define ARG_MAX 2097152
#define NGROUPS_MAX 65536
#define HOST_NAME_MAX 64
#define LINE_MAX 2048
#define RE_DUP_MAX (0x7fff)
#define CHARCLASS_NAME_MAX 2048
#endif
