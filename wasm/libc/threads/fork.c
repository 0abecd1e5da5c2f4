/* musl's own, which forgets the other threads in the child. Here it takes the place of the weak one in syscall/. */
#include <src/process/_Fork.c>
