#include <langinfo.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Each of our locales has patterns of the form ^[LETTERS], so this needs no regular expressions. */
static bool starts_as(const char *answer, nl_item pattern) {
  const char *letters = nl_langinfo(pattern) + 2;
  return memchr(letters, *answer, strlen(letters) - 1);
}

int rpmatch(const char *answer) { return starts_as(answer, YESEXPR) ? 1 : starts_as(answer, NOEXPR) ? 0 : -1; }
