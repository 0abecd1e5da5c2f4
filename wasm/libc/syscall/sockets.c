#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include "kernel.h"

SYSCALL(socket, int, domain, int, type, int, protocol) { return CALL(__hermitsh_socket(domain, type, protocol)); }
SYSCALL(bind, int, fd, void *, address, socklen_t, size) { return CALL(__hermitsh_bind(fd, address, size)); }
SYSCALL(listen, int, fd, int, backlog) { return CALL(__hermitsh_listen(fd, backlog)); }
SYSCALL(connect, int, fd, void *, address, socklen_t, size) { return RESTARTING(__hermitsh_connect(fd, address, size)); }
SYSCALL(shutdown, int, fd, int, how) { return CALL(__hermitsh_shutdown(fd, how)); }
SYSCALL(getsockname, int, fd, void *, address, socklen_t *, size) { return CALL(__hermitsh_getsockname(fd, address, size)); }
SYSCALL(getpeername, int, fd, void *, address, socklen_t *, size) { return CALL(__hermitsh_getpeername(fd, address, size)); }

SYSCALL(socketpair, int, domain, int, type, int, protocol, int *, fds) {
  return CALL(__hermitsh_socketpair(domain, type, protocol, fds));
}

SYSCALL(accept4, int, fd, void *, address, socklen_t *, size, int, flags) {
  return RESTARTING(__hermitsh_accept(fd, address, size, flags));
}
SYSCALL(accept, int, fd, void *, address, socklen_t *, size) { return sys_accept4(fd, address, size, 0); }

SYSCALL(getsockopt, int, fd, int, level, int, name, void *, value, socklen_t *, size) {
  return CALL(__hermitsh_getsockopt(fd, level, name, value, size));
}

SYSCALL(setsockopt, int, fd, int, level, int, name, void *, value, socklen_t, size) {
  return CALL(__hermitsh_setsockopt(fd, level, name, value, size));
}

/* Every socket is a stream, which ignores a destination and reports no sender. */
SYSCALL(sendto, int, fd, void *, bytes, size_t, size, int, flags) { return RESTARTING(__hermitsh_send(fd, bytes, size, flags)); }

SYSCALL(recvfrom, int, fd, void *, buffer, size_t, size, int, flags, void *, sender, socklen_t *, sender_size) {
  if (sender) *sender_size = 0;
  return RESTARTING(__hermitsh_recv(fd, buffer, size, flags));
}

/* A message is one transfer, through a buffer that is as long as its parts together. */
static long transfer_message(int fd, const struct msghdr *message, int flags, bool sending) {
  size_t size = 0;
  for (int i = 0; i < message->msg_iovlen; i++)
    if (__builtin_add_overflow(size, message->msg_iov[i].iov_len, &size)) return -EINVAL;
  char *joined = malloc(size);
  if (!joined) return -ENOBUFS;
  long moved = sending ? size : sys_recvfrom(fd, joined, size, flags, NULL, NULL);
  const struct iovec *part = message->msg_iov;
  for (long done = 0; done < moved; done += part++->iov_len) {
    if (sending) memcpy(joined + done, part->iov_base, part->iov_len);
    else memcpy(part->iov_base, joined + done, MIN(part->iov_len, moved - done));
  }
  if (sending) moved = sys_sendto(fd, joined, size, flags);
  free(joined);
  return moved;
}

/* Descriptors and credentials cannot be passed. */
SYSCALL(sendmsg, int, fd, struct msghdr *, message, int, flags) {
  return message->msg_controllen ? -EOPNOTSUPP : transfer_message(fd, message, flags, true);
}

SYSCALL(recvmsg, int, fd, struct msghdr *, message, int, flags) {
  message->msg_namelen = message->msg_controllen = message->msg_flags = 0;
  return transfer_message(fd, message, flags, false);
}
