#include "musl-stdio_impl.h"

#undef FFINALLOCK
#ifdef __HERMITSH_THREADS__
/* As in glibc, `exit` does not wait for a thread that waits for input. */
#define FFINALLOCK(f) ((f)->lock >= 0 && (f)->wpos != (f)->wbase ? __lockfile(f) : 0)
#else
#undef FLOCK
#undef FUNLOCK
#define FFINALLOCK(f) ((void)0)
#define FLOCK(f) ((void)0)
#define FUNLOCK(f) ((void)0)
#endif
