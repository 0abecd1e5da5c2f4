/* No name server ever answers, as on a machine with no network. */
#include <string.h>
#include <src/network/lookup.h>

int __res_msend(int count, const unsigned char *const *queries, const int *query_sizes, unsigned char *const *answers,
                int *answer_sizes, int room) {
  memset(answer_sizes, 0, count * sizeof *answer_sizes);
  return 0;
}

int __res_msend_rc(int count, const unsigned char *const *queries, const int *query_sizes, unsigned char *const *answers,
                   int *answer_sizes, int room, const struct resolvconf *settings) {
  return __res_msend(count, queries, query_sizes, answers, answer_sizes, room);
}
