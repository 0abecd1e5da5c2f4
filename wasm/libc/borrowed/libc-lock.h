/* There is one thread. */
#define __libc_lock_define_initialized(storage, name)
#define __libc_lock_define(storage, name)
#define __libc_lock_init(name) (void)0
#define __libc_lock_lock(name)
#define __libc_lock_unlock(name)
