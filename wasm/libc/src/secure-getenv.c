/* musl learns at start-up whether a program is set-user-ID. Asking here spares every other program the calls. */
#include <stdlib.h>
#include <unistd.h>

int issetugid(void) { return getuid() != geteuid() || getgid() != getegid(); }

char *secure_getenv(const char *name) { return issetugid() ? NULL : getenv(name); }
