/* Arguments are 64 bits wide, as on x32, so an offset is never split. */
typedef long long syscall_arg_t;
#define __scc(x) ((syscall_arg_t)(x))
#define __SYSCALL_LL_E(x) (x)
#define __SYSCALL_LL_O(x) (x)

/* Only so that musl's own syscall.h parses: ours replaces the macros that would use it. */
long __syscall6(long, syscall_arg_t, syscall_arg_t, syscall_arg_t, syscall_arg_t, syscall_arg_t, syscall_arg_t);
