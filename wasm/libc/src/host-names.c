/* Host names come from /etc/hosts alone. musl would learn that through datagram sockets, which the kernel lacks. */
#define getaddrinfo look_up
#include <src/network/getaddrinfo.c>
#undef getaddrinfo

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
  if (!hints || !(hints->ai_flags & AI_ADDRCONFIG)) return look_up(host, service, hints, found);
  if (hints->ai_family == AF_INET6) return EAI_NONAME;
  struct addrinfo only_ipv4 = *hints;
  only_ipv4.ai_flags &= ~AI_ADDRCONFIG;
  if (only_ipv4.ai_family == AF_UNSPEC) only_ipv4.ai_family = AF_INET;
  return look_up(host, service, &only_ipv4, found);
}
