/* The kernel stands in for a name server. It knows only the names of network.allow, as links to their addresses. */
#include <arpa/inet.h>
#include <resolv.h>
#include <string.h>
#include <unistd.h>
#include <src/network/lookup.h>

#define NAMES "/proc/gateway/names/"

/* Gives the answer's size. Any other name gets none, as on a machine with no network. */
static int answer_query(const unsigned char *query, int size, unsigned char *answer, int room) {
  /* The question's name again, its type and class, a minute to live, and the size of an address. */
  static const unsigned char record[] = {0xc0, HFIXEDSZ, 0, T_A, 0, C_IN, 0, 0, 0, 60, 0, INADDRSZ};
  char path[sizeof NAMES + 256] = NAMES, *name = path + strlen(NAMES), address[INET_ADDRSTRLEN] = "";
  int name_size = size > HFIXEDSZ ? dn_expand(query, query + size, query + HFIXEDSZ, name, 256) : -1;
  int end = HFIXEDSZ + name_size + QFIXEDSZ;
  if (name_size < 0 || end > size || end + sizeof record + INADDRSZ > room) return 0;
  if (strchr(name, '/') || readlink(path, address, sizeof address - 1) < 0) return 0;
  memcpy(answer, query, end);
  answer[2] |= 0x80;
  memset(answer + 6, 0, HFIXEDSZ - 6);
  if (query[end - 4] || query[end - 3] != T_A) return end;
  answer[7] = 1;
  memcpy(answer + end, record, sizeof record);
  return inet_pton(AF_INET, address, answer + end + sizeof record) == 1 ? end + sizeof record + INADDRSZ : 0;
}

int __res_msend(int count, const unsigned char *const *queries, const int *query_sizes, unsigned char *const *answers,
                int *answer_sizes, int room) {
  for (int i = 0; i < count; i++) answer_sizes[i] = answer_query(queries[i], query_sizes[i], answers[i], room);
  return 0;
}

int __res_msend_rc(int count, const unsigned char *const *queries, const int *query_sizes, unsigned char *const *answers,
                   int *answer_sizes, int room, const struct resolvconf *settings) {
  return __res_msend(count, queries, query_sizes, answers, answer_sizes, room);
}
