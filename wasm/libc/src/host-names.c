/* Host names come from /etc/hosts alone. musl would learn that through datagram sockets, which the kernel lacks. */
#include <stdbool.h>
#define getaddrinfo look_up
#include <src/network/getaddrinfo.c>
#undef getaddrinfo

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
  if (!hints) return look_up(host, service, hints, found);
  bool only_usable = hints->ai_flags & AI_ADDRCONFIG;
  /* With no host, musl would put an IPv6 address first, and servers that take the first could not bind it. */
  if (!only_usable && host) return look_up(host, service, hints, found);
  if (only_usable && hints->ai_family == AF_INET6) return EAI_NONAME;
  struct addrinfo only_ipv4 = *hints;
  only_ipv4.ai_flags &= ~AI_ADDRCONFIG;
  if (only_ipv4.ai_family == AF_UNSPEC) only_ipv4.ai_family = AF_INET;
  return look_up(host, service, &only_ipv4, found);
}
