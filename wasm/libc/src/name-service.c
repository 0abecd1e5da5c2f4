/* Users and groups come from /etc alone. This is musl's own answer for a system that runs no name service. */
#include <stdio.h>
#include <string.h>
#include <src/passwd/nscd.h>

FILE *__nscd_query(int32_t request, const char *key, int32_t *reply, size_t size, int *swapped) {
  memset(reply, 0, size);
  reply[0] = NSCDVERSION;
  *swapped = 0;
  return fopen("/dev/null", "re");
}
