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

SYSCALL(sendto, int, fd, void *, bytes, size_t, size, int, flags, void *, receiver, socklen_t, receiver_size) {
  return RESTARTING(__hermitsh_send(fd, bytes, size, flags, &(struct hermitsh_envelope){receiver, receiver_size}));
}

static long receive(int fd, void *buffer, size_t size, int flags, void *sender, socklen_t *sender_size, int *found_flags) {
  struct hermitsh_envelope from = {sender, sender ? *sender_size : 0};
  long received = RESTARTING(__hermitsh_recv(fd, buffer, size, flags, &from));
  if (received >= 0 && sender) *sender_size = from.length;
  if (received >= 0 && found_flags) *found_flags = from.flags;
  return received;
}

SYSCALL(recvfrom, int, fd, void *, buffer, size_t, size, int, flags, void *, sender, socklen_t *, sender_size) {
  return receive(fd, buffer, size, flags, sender, sender_size, NULL);
}

/* A message is one transfer, through a buffer that is as long as its parts together. */
static long transfer_message(int fd, struct msghdr *message, int flags, bool sending) {
  size_t size = 0;
  for (int i = 0; i < message->msg_iovlen; i++)
    if (__builtin_add_overflow(size, message->msg_iov[i].iov_len, &size)) return -EINVAL;
  char *joined = malloc(size);
  if (!joined) return -ENOBUFS;
  long moved = sending ? size : receive(fd, joined, size, flags, message->msg_name, &message->msg_namelen, &message->msg_flags);
  /* With MSG_TRUNC, the answer is the length of the whole datagram. */
  long copied = MIN(moved, (long)size);
  const struct iovec *part = message->msg_iov;
  for (long done = 0; done < copied; done += part++->iov_len) {
    if (sending) memcpy(joined + done, part->iov_base, part->iov_len);
    else memcpy(part->iov_base, joined + done, MIN(part->iov_len, copied - done));
  }
  if (sending) moved = sys_sendto(fd, joined, size, flags, message->msg_name, message->msg_namelen);
  free(joined);
  return moved;
}

/* Descriptors and credentials cannot be passed. */
SYSCALL(sendmsg, int, fd, struct msghdr *, message, int, flags) {
  return message->msg_controllen ? -EOPNOTSUPP : transfer_message(fd, message, flags, true);
}

SYSCALL(recvmsg, int, fd, struct msghdr *, message, int, flags) {
  message->msg_controllen = 0;
  return transfer_message(fd, message, flags, false);
}
