#ifdef __HERMITSH_THREADS__
extern hidden struct __pthread *__current_thread;
#define __get_tp() ((uintptr_t)__current_thread)
#else
extern hidden struct __pthread __only_thread;
#define __get_tp() ((uintptr_t)&__only_thread)
#endif
#define MC_PC __space[0]
