#include <poll.h>
#include <signal.h>
#include <sys/select.h>
#include "kernel.h"

SYSCALL(poll, struct pollfd *, fds, nfds_t, count, int, timeout) { return CALL(__hermitsh_poll(fds, count, timeout, 0)); }

weak int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask) {
  if (timeout && !is_valid_timespec(timeout)) return __syscall_ret(-EINVAL);
  return __syscall_ret(__CANCELLABLE(SYS_ppoll, CALL(__hermitsh_poll(fds, count, milliseconds_of(timeout), (const uint64_t *)mask))));
}

weak int pselect(int limit, fd_set *restrict reading, fd_set *restrict writing, fd_set *restrict exceptional,
                 const struct timespec *restrict timeout, const sigset_t *restrict mask) {
  static const short asked[] = {POLLIN, POLLOUT, POLLPRI};
  static const short answered[] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
  fd_set *sets[] = {reading, writing, exceptional};
  if (limit < 0) return __syscall_ret(-EINVAL);
  if (limit > FD_SETSIZE) limit = FD_SETSIZE;

  struct pollfd fds[limit + 1];
  int count = 0, ready = 0;
  for (int fd = 0; fd < limit; fd++) {
    short events = 0;
    for (int kind = 0; kind < 3; kind++)
      if (sets[kind] && FD_ISSET(fd, sets[kind])) events |= asked[kind];
    if (events) fds[count++] = (struct pollfd){fd, events};
  }
  if (ppoll(fds, count, timeout, mask) < 0) return -1;
  for (int i = 0; i < count; i++)
    if (fds[i].revents & POLLNVAL) return __syscall_ret(-EBADF);
  for (int i = 0; i < count; i++)
    for (int kind = 0; kind < 3; kind++) {
      if (!(fds[i].events & asked[kind])) continue;
      if (fds[i].revents & answered[kind]) ready++;
      else FD_CLR(fds[i].fd, sets[kind]);
    }
  return ready;
}

/* As on Linux, the timeout is left holding the time that remains. */
weak int select(int limit, fd_set *restrict reading, fd_set *restrict writing, fd_set *restrict exceptional,
                struct timeval *restrict timeout) {
  if (!timeout) return pselect(limit, reading, writing, exceptional, 0, 0);
  struct timespec length = {.tv_sec = timeout->tv_sec + timeout->tv_usec / 1000000, .tv_nsec = timeout->tv_usec % 1000000 * 1000};
  double deadline = __monotonic_milliseconds() + milliseconds_of(&length);
  int ready = pselect(limit, reading, writing, exceptional, &length, 0);
  struct timespec left = timespec_of(ready == 0 ? 0 : deadline - __monotonic_milliseconds());
  *timeout = (struct timeval){left.tv_sec, left.tv_nsec / 1000};
  return ready;
}
