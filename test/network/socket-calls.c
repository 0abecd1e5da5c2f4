/* Prints what socket calls answer. It runs on Linux and on our kernel, and only ever talks to itself. */
#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

#define AT(address) (struct sockaddr *)&address, sizeof address

static char bytes[1 << 20];

static int option(int fd, int level, int name) {
  int value;
  socklen_t size = sizeof value;
  return getsockopt(fd, level, name, &value, &size) < 0 ? -1 : value;
}

static int turn_on(int fd, int level, int name) { return setsockopt(fd, level, name, &(int){7}, sizeof(int)); }

static int bound(struct sockaddr_in *address, int reuse) {
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  if (reuse) turn_on(fd, SOL_SOCKET, reuse);
  *address = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  bind(fd, AT(*address));
  getsockname(fd, (struct sockaddr *)address, &(socklen_t){sizeof *address});
  return fd;
}

static void pair(int family, int *a, int *b) {
  int fds[2];
  if (family == AF_UNIX) socketpair(family, SOCK_STREAM, 0, fds);
  else {
    struct sockaddr_in address;
    int listener = bound(&address, 0);
    listen(listener, 1);
    connect(fds[0] = socket(family, SOCK_STREAM, 0), AT(address));
    fds[1] = accept(listener, NULL, NULL);
    close(listener);
  }
  *a = fds[0], *b = fds[1];
}

static void unconnected(int family) {
  int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  struct stat status;
  SHOW(fstat(fd, &status) ?: status.st_mode);
  SHOW(fcntl(fd, F_GETFL) & (O_ACCMODE | O_NONBLOCK));
  SHOW(fcntl(fd, F_GETFD));
  SHOW(events_of(fd, 0));
  SHOW(read(fd, bytes, 1));
  SHOW(write(fd, bytes, 1));
  SHOW(lseek(fd, 0, SEEK_SET));
  SHOW(accept(fd, NULL, NULL));
  SHOW(shutdown(fd, SHUT_RDWR));
  SHOW(getpeername(fd, (void *)bytes, &(socklen_t){128}));
  SHOW(bind(fd, (void *)bytes, 1));
  SHOW(listen(0, 1));
  SHOW(listen(99, 1));
  SHOW(socket(family, SOCK_STREAM | 0x100, 0));
  int names[] = {SO_TYPE, SO_DOMAIN, SO_PROTOCOL, SO_ERROR, SO_ACCEPTCONN, SO_KEEPALIVE, 999};
  for (int i = 0; i < 7; i++) SHOW(option(fd, SOL_SOCKET, names[i]));
  SHOW(turn_on(fd, SOL_SOCKET, SO_KEEPALIVE) ?: option(fd, SOL_SOCKET, SO_KEEPALIVE));
  SHOW(turn_on(fd, IPPROTO_TCP, TCP_NODELAY) ?: option(fd, IPPROTO_TCP, TCP_NODELAY));
  SHOW(turn_on(fd, SOL_SOCKET, SO_TYPE));
  SHOW(turn_on(fd, SOL_SOCKET, SO_LINGER));
}

static long send_descriptor(int socket, char *text, int fd) {
  union { struct cmsghdr head; char room[CMSG_SPACE(sizeof fd)]; } control = {
      {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
  *(int *)CMSG_DATA(&control.head) = fd;
  struct iovec part = {text, strlen(text)};
  return sendmsg(socket, &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control}, 0);
}

/* Shows the bytes and the flags, and gives the descriptor or -1. */
static int receive_descriptor(int socket, size_t size, size_t room, int flags) {
  union { struct cmsghdr head; char room[CMSG_SPACE(sizeof(int))]; } control;
  struct msghdr message = {.msg_iov = &(struct iovec){bytes, size}, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = room ? sizeof control : 0};
  SHOW(recvmsg(socket, &message, flags));
  SHOW(message.msg_flags & MSG_CTRUNC);
  return CMSG_FIRSTHDR(&message) ? *(int *)CMSG_DATA(&control.head) : -1;
}

static void passing(void) {
  int a, b, ends[2], peer[3];
  pair(AF_UNIX, &a, &b);
  SHOW(getsockopt(a, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof peer}) ?: peer[0] == getpid() && peer[1] == geteuid());
  SHOW(send_descriptor(a, "x", 999));
  pipe(ends);
  SHOW(write(a, "12", 2));
  for (int i = 0; i < 5; i++) SHOW(send_descriptor(a, "abc", ends[1]));
  close(ends[1]);
  SHOW(receive_descriptor(b, 1, 1, 0) >= 0);
  for (int i = 0; i < 2; i++) {
    int fd = receive_descriptor(b, i ? 1 : 99, 1, i ? MSG_CMSG_CLOEXEC : 0);
    SHOW(fcntl(fd, F_GETFD));
    SHOW(write(fd, "!", 1));
    close(fd);
  }
  SHOW(receive_descriptor(b, 99, 0, 0) >= 0);
  SHOW(read(b, bytes, 99));
  SHOW(read(ends[0], bytes, 99));
  SHOW(events_of(ends[0], 0));
  close(b);
  SHOW(read(ends[0], bytes, 99));
}

static void transfers(int family) {
  int a, b, count;
  pair(family, &a, &b);
  SHOW(events_of(b, 0));
  SHOW(recv(b, bytes, 9, MSG_DONTWAIT));
  SHOW(recv(b, bytes, 9, MSG_DONTWAIT | MSG_PEEK));
  SHOW(send(a, "", 0, 0));
  SHOW(sendmsg(a, &(struct msghdr){.msg_iov = (struct iovec[]){{"abc", 3}, {"", 0}, {"def", 3}}, .msg_iovlen = 3}, 0));
  SHOW(events_of(b, POLLIN));
  SHOW(ioctl(b, FIONREAD, &count) ?: count);
  SHOW(recv(b, bytes, 4, MSG_PEEK));
  SHOW(recvmsg(b, &(struct msghdr){.msg_iov = (struct iovec[]){{bytes + 5, 2}, {bytes + 8, 9}}, .msg_iovlen = 2}, 0));
  printf("%s %s %s\n", bytes, bytes + 5, bytes + 8);
  fflush(stdout);
  if (!fork()) _exit(write(a, bytes, sizeof bytes) != sizeof bytes);
  SHOW(recv(b, bytes, sizeof bytes, MSG_WAITALL));
  SHOW(wait(&count) < 0 ?: count);
  SHOW(setsockopt(b, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 20000}, sizeof(struct timeval)));
  SHOW(read(b, bytes, 1));
  SHOW(write(a, "x", 1) + events_of(b, POLLIN));
  SHOW(recv(b, bytes, 2, MSG_WAITALL));
  SHOW(write(a, bytes, 100000));
  while (send(a, bytes, sizeof bytes, MSG_DONTWAIT) > 0);
  SHOW(errno);
}

static void endings(int family) {
  int a, b;
  pair(family, &a, &b);
  SHOW(write(a, "ab", 2) + shutdown(a, SHUT_WR));
  SHOW(events_of(b, POLLRDHUP));
  SHOW(recv(b, bytes, 9, MSG_WAITALL));
  SHOW(read(b, bytes, 9));
  SHOW(write(a, "a", 1));
  SHOW(write(b, "a", 1));
  SHOW(read(a, bytes, 9));
  SHOW(shutdown(b, SHUT_WR) ?: events_of(a, POLLRDHUP));
  SHOW(shutdown(a, 3));

  pair(family, &a, &b);
  SHOW(shutdown(a, SHUT_RD) ?: read(a, bytes, 1));
  SHOW(write(b, "a", 1));

  pair(family, &a, &b);
  SHOW(close(a) ?: events_of(b, POLLRDHUP));
  SHOW(write(b, "a", 1));
  SHOW(events_of(b, POLLHUP));
  SHOW(write(b, "a", 1));
  SHOW(read(b, bytes, 1));

  pair(family, &a, &b);
  SHOW(write(b, "unread", 6) + events_of(a, POLLIN));
  SHOW(close(a) ?: events_of(b, POLLHUP));
  SHOW(read(b, bytes, 1));
  SHOW(read(b, bytes, 1));
  SHOW(getpeername(b, (void *)bytes, &(socklen_t){128}));
  fflush(stdout);
  if (!fork()) {
    signal(SIGPIPE, SIG_DFL);
    SHOW(send(b, "a", 1, MSG_NOSIGNAL));
    fflush(stdout);
    _exit(send(b, "a", 1, 0));
  }
  SHOW(wait(&a) < 0 ?: a);
}

static void ports(void) {
  struct sockaddr_in address, peer, own;
  int holder = bound(&address, SO_REUSEADDR), fd = socket(AF_INET, SOCK_STREAM, 0);
  SHOW(bind(holder, AT(address)));
  SHOW(bind(fd, AT(address)));
  SHOW(connect(fd, AT(address)));
  fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  SHOW(connect(fd, AT(address)));
  SHOW(events_of(fd, POLLOUT));
  SHOW(option(fd, SOL_SOCKET, SO_ERROR));
  SHOW(option(fd, SOL_SOCKET, SO_ERROR));
  fd = socket(AF_INET, SOCK_STREAM, 0);
  SHOW(turn_on(fd, SOL_SOCKET, SO_REUSEADDR) ?: bind(fd, AT(address)));
  SHOW(listen(holder, 5) ?: option(holder, SOL_SOCKET, SO_ACCEPTCONN));
  SHOW(listen(fd, 5));
  SHOW(events_of(holder, 0));
  SHOW(read(holder, bytes, 1));
  SHOW(connect(holder, AT(address)));
  fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  SHOW(connect(fd, AT(address)));
  SHOW(events_of(fd, POLLOUT));
  SHOW(connect(fd, AT(address)));
  SHOW(connect(fd, AT(address)));
  SHOW(events_of(holder, POLLIN));
  socklen_t size = sizeof peer;
  int accepted = accept4(holder, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK);
  SHOW(getsockname(fd, (struct sockaddr *)&own, &size) ?: memcmp(&own, &peer, size) == 0);
  SHOW(read(accepted, bytes, 1));
  SHOW(option(accepted, SOL_SOCKET, SO_REUSEADDR));
  SHOW(setsockopt(accepted, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger)));
  SHOW(close(accepted) ?: events_of(fd, POLLHUP));
  SHOW(read(fd, bytes, 1));
  SHOW(connect(fd = socket(AF_INET, SOCK_STREAM, 0), AT(address)) ?: events_of(holder, POLLIN));
  SHOW(close(holder) ?: read(fd, bytes, 1));
  holder = bound(&address, SO_REUSEPORT), fd = socket(AF_INET, SOCK_STREAM, 0);
  SHOW(listen(holder, 1) ?: turn_on(fd, SOL_SOCKET, SO_REUSEPORT) ?: bind(fd, AT(address)) ?: listen(fd, 1));
  SHOW(socketpair(AF_INET, SOCK_STREAM, 0, (int[2]){}));
  SHOW(socket(AF_INET, SOCK_STREAM, IPPROTO_UDP));
}

static void names(void) {
  struct sockaddr_un address = {AF_UNIX, "socket"}, seen;
  int listener = socket(AF_UNIX, SOCK_STREAM, 0), fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  socklen_t size = sizeof seen;
  struct stat status;
  SHOW(connect(fd, AT(address)));
  SHOW(listen(listener, 0));
  SHOW(bind(listener, AT(address)));
  SHOW(stat("socket", &status) ?: status.st_mode);
  SHOW(open("socket", O_RDONLY));
  SHOW(bind(fd, AT(address)));
  SHOW(connect(fd, AT(address)));
  SHOW(listen(listener, 0) ?: chmod("socket", 0) ?: connect(fd, AT(address)));
  strcpy(address.sun_path, "moved");
  SHOW(chmod("socket", 0700) ?: rename("socket", "moved") ?: connect(fd, AT(address)));
  SHOW(connect(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), AT(address)));
  SHOW(getpeername(fd, (struct sockaddr *)&seen, &size) ?: size);
  puts(seen.sun_path);
  SHOW(accept(listener, (struct sockaddr *)&seen, &size) < 0 ?: size);
  SHOW(close(listener) ?: connect(socket(AF_UNIX, SOCK_STREAM, 0), AT(address)));
  listener = socket(AF_UNIX, SOCK_STREAM, 0), size = sizeof seen;
  SHOW(bind(listener, (struct sockaddr *)&address, sizeof(sa_family_t)) ?: listen(listener, 1));
  SHOW(getsockname(listener, (struct sockaddr *)&seen, &size) ?: size);
  SHOW(connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&seen, size));

  struct addrinfo *found, hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  SHOW(getaddrinfo("localhost", "80", &hints, &found));
  puts(inet_ntoa(((struct sockaddr_in *)found->ai_addr)->sin_addr));
  hints = (struct addrinfo){.ai_flags = AI_ADDRCONFIG | AI_NUMERICHOST};
  SHOW(getaddrinfo("127.0.0.1", "80", &hints, &found));
  puts(gai_strerror(getaddrinfo("not a number", NULL, &hints, &found)));
}

int main(int count, char **arguments) {
  signal(SIGPIPE, SIG_IGN);
  int family = count > 2 && !strcmp(arguments[2], "unix") ? AF_UNIX : AF_INET;
  if (!strcmp(arguments[1], "unconnected")) unconnected(family);
  else if (!strcmp(arguments[1], "transfers")) transfers(family);
  else if (!strcmp(arguments[1], "endings")) endings(family);
  else if (!strcmp(arguments[1], "ports")) ports();
  else if (!strcmp(arguments[1], "names")) names();
  else if (!strcmp(arguments[1], "passing")) passing();
  else return 2;
}
