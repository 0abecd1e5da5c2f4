/* There is one thread. */
#define LOCK(lock) ((void)0)
#define UNLOCK(lock) ((void)0)
