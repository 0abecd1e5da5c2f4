#include <sys/epoll.h>
#include "kernel.h"

_Static_assert(sizeof(struct epoll_event) == 16, "sys/epoll.h disagrees with the kernel");

SYSCALL(epoll_create1, int, flags) { return CALL(__hermitsh_epoll_create(flags)); }

SYSCALL(epoll_ctl, int, epoll_fd, int, operation, int, fd, void *, event) {
  return CALL(__hermitsh_epoll_ctl(epoll_fd, operation, fd, event));
}

SYSCALL(epoll_pwait, int, epoll_fd, void *, events, int, capacity, int, timeout, const uint64_t *, mask) {
  return CALL(__hermitsh_epoll_wait(epoll_fd, events, capacity, timeout, mask));
}

SYSCALL(eventfd2, uint32_t, count, int, flags) { return CALL(__hermitsh_eventfd(count, flags)); }
SYSCALL(inotify_init1, int, flags) { return CALL(__hermitsh_inotify_init(flags)); }
SYSCALL(inotify_rm_watch, int, fd, int, watch) { return CALL(__hermitsh_inotify_rm_watch(fd, watch)); }

SYSCALL(inotify_add_watch, int, fd, const char *, path, uint32_t, mask) {
  return CALL(__hermitsh_inotify_add_watch(fd, path, mask));
}
