extern hidden struct __pthread __only_thread;
#define __get_tp() ((uintptr_t)&__only_thread)
#define MC_PC __space[0]
