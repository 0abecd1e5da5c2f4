/* musl makes these names from the clock, which may stand still here. */
#include <stdlib.h>
#include <sys/random.h>

char *__randname(char *six) {
  static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  getrandom(six, 6, 0);
  for (int i = 0; i < 6; i++) six[i] = letters[(unsigned char)six[i] % (sizeof letters - 1)];
  return six;
}
