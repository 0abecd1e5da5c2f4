/* Prints what datagrams and IPv6 answer. It only ever talks to itself. */
#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

static char bytes[1 << 17];

typedef struct {
  union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
  };
  socklen_t size;
} address;
#define AT(place) &(place).any, (place).size
#define INTO(place) &(place).any, ((place).size = sizeof(place).local, &(place).size)

static address at(const char *host, int port) {
  address place = {.v6 = {AF_INET6, port}, .size = sizeof place.v6};
  if (inet_pton(AF_INET6, host, &place.v6.sin6_addr)) return place;
  place = (address){.v4 = {AF_INET, port}, .size = sizeof place.v4};
  if (inet_pton(AF_INET, host, &place.v4.sin_addr)) return place;
  place = (address){.local = {AF_UNIX}, .size = sizeof place.local};
  strcpy(place.local.sun_path, host);
  return place;
}

static int print(address place) {
  char text[64];
  int family = place.size ? place.any.sa_family : 0;
  void *host = family == AF_INET ? (void *)&place.v4.sin_addr : &place.v6.sin6_addr;
  if (family == AF_UNIX) printf("%.*s ", (int)place.size - 2, place.local.sun_path);
  else if (family) printf("%s %d ", inet_ntop(family, host, text, sizeof text), place.v4.sin_port != 0);
  return place.size;
}

static address own(int fd) {
  address place;
  getsockname(fd, INTO(place));
  return place;
}

static int peer(int fd) {
  address place;
  return getpeername(fd, INTO(place)) ?: print(place);
}

static int option(int fd, int level, int name) {
  int value;
  return getsockopt(fd, level, name, &value, &(socklen_t){sizeof value}) ?: value;
}

static int only_v6(int fd, int on) { return setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on); }

static void datagrams(const char *host) {
  address server = at(host, 0), from;
  int family = server.any.sa_family, count;
  int a = socket(family, SOCK_DGRAM, 0), b = socket(family, SOCK_DGRAM, 0), c = socket(family, SOCK_DGRAM, 0);
  SHOW(option(a, SOL_SOCKET, SO_TYPE) * 100 + option(a, SOL_SOCKET, SO_PROTOCOL));
  SHOW(events_of(a, 0));
  SHOW(write(socket(family, SOCK_DGRAM, 0), "a", 1));
  SHOW(recv(a, bytes, 1, MSG_DONTWAIT));
  SHOW(listen(a, 1));
  SHOW(accept(a, NULL, NULL));
  SHOW(peer(a));
  SHOW(bind(a, AT(server)));
  server = own(a);
  SHOW(bind(c, AT(server)));
  SHOW(bind(socket(family, SOCK_STREAM, 0), AT(server)));
  SHOW(sendto(b, "first", 5, 0, AT(server)) + sendto(b, "", 0, 0, AT(server)) + sendto(b, "third", 5, 0, AT(server)));
  SHOW(print(own(b)));
  SHOW(events_of(a, POLLIN));
  SHOW(ioctl(a, FIONREAD, &count) ?: count);
  SHOW(recv(a, bytes, 2, MSG_PEEK | MSG_TRUNC));
  SHOW(recvfrom(a, bytes, 99, MSG_WAITALL, INTO(from)));
  SHOW(print(from));
  SHOW(read(a, bytes, 99));
  struct msghdr message = {.msg_iov = (struct iovec[]){{bytes, 1}, {bytes + 10, 2}}, .msg_iovlen = 2};
  SHOW(recvmsg(a, &message, 0));
  printf("%d %s %s\n", message.msg_flags, bytes, bytes + 10);
  SHOW(recv(a, bytes, 1, MSG_DONTWAIT));
  SHOW(connect(b, AT(server)) ?: peer(b));
  SHOW(print(own(b)));
  SHOW(writev(b, (struct iovec[]){{"ab", 2}, {"cd", 2}}, 2) + write(b, "", 0));
  SHOW(read(a, bytes, 99));
  SHOW(read(a, bytes, 99));
  for (int size = 65507; size < 65540; size += size == 65508 ? 19 : size == 65528 ? 99 : 1)
    SHOW(write(b, bytes, size) < 0 ? -1 : read(a, bytes, sizeof bytes));
  fflush(stdout);
  if (!fork()) _exit(usleep(20000) + write(b, "late", 4));
  SHOW(read(a, bytes, 99));
  wait(NULL);
  SHOW(sendto(c, "a", 1, 0, AT(server)) + read(a, bytes, 9));
  if (family != AF_UNIX) {
    from = own(b);
    SHOW(sendto(c, "stranger", 8, 0, AT(from)));
    SHOW(sendto(a, "peer", 4, 0, AT(from)) + read(b, bytes, 99));
    for (int i = 0; i < 5000; i++) write(b, bytes, 1000);
  } else {
    while (send(b, "a", 1, MSG_DONTWAIT) > 0);
    SHOW(errno * 100 + events_of(b, 0));
    SHOW(connect(socket(family, SOCK_STREAM, 0), AT(server)));
  }
  for (count = 0; recv(a, bytes, 1, MSG_DONTWAIT) > 0;) count++;
  SHOW(count > 0 && count < 5000);
  SHOW(close(a) ?: write(b, "a", 1));
  SHOW(events_of(b, family == AF_UNIX ? 0 : POLLERR));
  SHOW(recv(b, bytes, 1, MSG_DONTWAIT));
  SHOW(recv(b, bytes, 1, MSG_DONTWAIT));
  SHOW(sendto(c, "a", 1, 0, AT(server)));
  SHOW(connect(b, &(struct sockaddr){AF_UNSPEC}, sizeof(struct sockaddr)) ?: peer(b));
}

static void pairs(const char *unused) {
  int ends[2];
  SHOW(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends));
  for (int i = 0; i < 50; i++) write(ends[0], "ab", 2);
  int count = 0;
  while (read(ends[1], bytes, 99) == 2) count++;
  SHOW(count);
  SHOW(peer(ends[0]));
  SHOW(shutdown(ends[1], SHUT_WR) ?: write(ends[1], "a", 1));
  SHOW(shutdown(ends[1], SHUT_RD) ?: write(ends[0], "a", 1));
  SHOW(events_of(ends[1], 0));
  SHOW(close(ends[1]) ?: write(ends[0], "a", 1));
  SHOW(write(ends[0], "a", 1));
}

/* A port that nothing has, at any address. */
static int free_port(int type) {
  address everywhere = at("::", 0);
  int fd = socket(AF_INET6, type, 0);
  only_v6(fd, 0), bind(fd, AT(everywhere));
  int port = own(fd).v6.sin6_port;
  return close(fd), port;
}

/* Each address as a server, against each as a rival for its port and as a client. */
static void families(const char *unused) {
  const char *hosts[] = {"::", "::", "::1", "::ffff:127.0.0.1", "0.0.0.0", "127.0.0.1", "127.0.0.2"};
  for (int type = SOCK_STREAM; type <= SOCK_DGRAM; type++)
    for (int i = 0; i < 7; i++)
      for (int j = 0; j < 7; j++) {
        address server = at(hosts[i], free_port(type)), from;
        int listener = socket(server.any.sa_family, type, 0);
        if (i < 2) only_v6(listener, i);
        bind(listener, AT(server));
        listen(listener, 9);
        address other = at(hosts[j], own(listener).v4.sin_port);
        int rival = socket(other.any.sa_family, type, 0), client = socket(other.any.sa_family, type, 0);
        if (j < 2) only_v6(rival, j);
        printf("%d, %d %s, %d %s: %d ", type, i, hosts[i], j, hosts[j], bind(rival, AT(other)) ? errno : 0);
        close(rival);
        int refused = connect(client, AT(other)) ? errno : 0;
        printf("%d ", refused);
        if (!refused) peer(client), print(own(client));
        if (!refused && type == SOCK_STREAM) {
          int accepted = accept(listener, INTO(from));
          print(from), print(own(accepted)), close(accepted);
        } else if (!refused) {
          write(client, "a", 1);
          poll((struct pollfd[]){{listener, POLLIN}, {client}}, 2, 5000);
          if (recvfrom(listener, bytes, 1, MSG_DONTWAIT, INTO(from)) > 0) print(from);
        }
        puts("");
        close(client), close(listener);
      }

  int fd = socket(AF_INET6, SOCK_STREAM, 0);
  address place = at("2001:db8::1", 0);
  SHOW(option(fd, SOL_SOCKET, SO_DOMAIN) * 100 + option(fd, SOL_SOCKET, SO_PROTOCOL) + print(own(fd)));
  SHOW(bind(fd, AT(place)));
  SHOW(only_v6(socket(AF_INET, SOCK_STREAM, 0), 1));
  SHOW(only_v6(fd, 5) ?: option(fd, IPPROTO_IPV6, IPV6_V6ONLY));
  place = at("::ffff:127.0.0.1", free_port(SOCK_STREAM));
  SHOW(bind(fd, AT(place)));
  SHOW(connect(fd, AT(place)));
  place = at("::1", 0);
  SHOW(bind(fd, &place.any, 20));
  SHOW(bind(fd, AT(place)) ?: only_v6(fd, 0));

  for (int flags = 0; flags <= AI_PASSIVE; flags++) {
    struct addrinfo *found, hints = {.ai_flags = flags, .ai_socktype = SOCK_STREAM};
    SHOW(getaddrinfo(NULL, "80", &hints, &found));
    for (; found; found = found->ai_next) SHOW(found->ai_family);
  }
}

int main(int count, char **arguments) {
  signal(SIGPIPE, SIG_IGN);
#define PART(name) if (!strcmp(arguments[1], #name)) return name(arguments[2]), 0
  PART(datagrams);
  PART(pairs);
  PART(families);
  return 2;
}
