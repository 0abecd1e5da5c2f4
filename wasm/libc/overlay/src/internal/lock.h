#ifdef __HERMITSH_THREADS__
#include "musl-lock.h"
#else
#define LOCK(lock) ((void)0)
#define UNLOCK(lock) ((void)0)
#endif
