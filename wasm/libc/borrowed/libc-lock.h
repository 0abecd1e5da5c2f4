#ifdef __HERMITSH_THREADS__
void __lock(volatile int *), __unlock(volatile int *);
#define __libc_lock_define(storage, name) storage volatile int name;
#define __libc_lock_init(name) ((name) = 0)
#define __libc_lock_lock(name) __lock(&(name))
#define __libc_lock_unlock(name) __unlock(&(name))
#else
#define __libc_lock_define(storage, name)
#define __libc_lock_init(name) (void)0
#define __libc_lock_lock(name)
#define __libc_lock_unlock(name)
#endif
#define __libc_lock_define_initialized(storage, name) __libc_lock_define(storage, name)
