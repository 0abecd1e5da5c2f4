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

SYSCALL(recvfrom, int, fd, void *, buffer, size_t, size, int, flags, void *, sender, socklen_t *, sender_size) {
  struct hermitsh_envelope from = {sender, sender ? *sender_size : 0};
  long received = RESTARTING(__hermitsh_recv(fd, buffer, size, flags, &from));
  if (received >= 0 && sender) *sender_size = from.length;
  return received;
}

/* A message is one transfer, through a buffer that is as long as its parts together. */
static long transfer_message(int fd, struct msghdr *message, int flags, struct hermitsh_envelope *envelope, bool sending) {
  size_t size = 0;
  for (int i = 0; i < message->msg_iovlen; i++)
    if (__builtin_add_overflow(size, message->msg_iov[i].iov_len, &size)) return -EINVAL;
  char *joined = malloc(size);
  if (!joined) return -ENOBUFS;
  long moved = sending ? size : RESTARTING(__hermitsh_recv(fd, joined, size, flags, envelope));
  /* With MSG_TRUNC, the answer is the length of the whole datagram. */
  long copied = MIN(moved, (long)size);
  const struct iovec *part = message->msg_iov;
  for (long done = 0; done < copied; done += part++->iov_len) {
    if (sending) memcpy(joined + done, part->iov_base, part->iov_len);
    else memcpy(part->iov_base, joined + done, MIN(part->iov_len, copied - done));
  }
  if (sending) moved = RESTARTING(__hermitsh_send(fd, joined, size, flags, envelope));
  free(joined);
  return moved;
}

/* With the descriptors, or the room for them, of a control message of that length. */
static struct hermitsh_envelope envelope_of(struct msghdr *message, struct cmsghdr *control, size_t length) {
  struct hermitsh_envelope envelope = {message->msg_name, message->msg_name ? message->msg_namelen : 0};
  if (!control) return envelope;
  envelope.fds = (int *)CMSG_DATA(control);
  envelope.fd_count = (length - CMSG_LEN(0)) / sizeof(int);
  return envelope;
}

/* The only control message is one list of descriptors. */
SYSCALL(sendmsg, int, fd, struct msghdr *, message, int, flags) {
  struct cmsghdr *control = CMSG_FIRSTHDR(message);
  if (control) {
    if (control->cmsg_len < CMSG_LEN(0) || control->cmsg_len > message->msg_controllen) return -EINVAL;
    bool is_alone = CMSG_ALIGN(control->cmsg_len) + CMSG_LEN(0) > message->msg_controllen;
    if (control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS || !is_alone) return -EOPNOTSUPP;
  }
  struct hermitsh_envelope to = envelope_of(message, control, control ? control->cmsg_len : 0);
  return transfer_message(fd, message, flags, &to, true);
}

SYSCALL(recvmsg, int, fd, struct msghdr *, message, int, flags) {
  struct cmsghdr *control = CMSG_FIRSTHDR(message);
  struct hermitsh_envelope from = envelope_of(message, control, message->msg_controllen);
  long received = transfer_message(fd, message, flags, &from, false);
  if (received < 0) return received;
  if (message->msg_name) message->msg_namelen = from.length;
  message->msg_flags = from.flags;
  message->msg_controllen = from.fd_count ? CMSG_LEN(from.fd_count * sizeof(int)) : 0;
  if (from.fd_count) *control = (struct cmsghdr){.cmsg_len = message->msg_controllen, .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  return received;
}
