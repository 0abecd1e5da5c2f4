/* For programs without threads. musl's fork blocks signals and takes locks for their sake. */
#include <errno.h>
#include <unistd.h>

static void no_handlers(int who) {}
weak_alias(no_handlers, __fork_handler);

pid_t fork(void) {
  __fork_handler(-1);
  pid_t pid = _Fork();
  int error = errno;
  __fork_handler(pid == 0);
  errno = error;
  return pid;
}
