#include "locale-data.h"

#define locale_t struct collator *
#include "string/strcoll_l.c"
#undef locale_t

int strcoll(const char *left, const char *right) {
  return __collation_rules ? __strcoll_l(left, right, COLLATOR(_NL_COLLATE_TABLEMB)) : strcmp(left, right);
}

int strcoll_l(const char *left, const char *right, locale_t locale) {
  return __collation_rules_of(locale) ? __strcoll_l(left, right, COLLATOR(_NL_COLLATE_TABLEMB)) : strcmp(left, right);
}
