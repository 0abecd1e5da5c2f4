#include "locale-data.h"

#define locale_t struct collator *
#include "wcsmbs/wcscoll_l.c"
#undef locale_t

int wcscoll(const wchar_t *left, const wchar_t *right) {
  return __collation_rules ? __wcscoll_l(left, right, COLLATOR(_NL_COLLATE_TABLEWC)) : wcscmp(left, right);
}

int wcscoll_l(const wchar_t *left, const wchar_t *right, locale_t locale) {
  return __collation_rules_of(locale) ? __wcscoll_l(left, right, COLLATOR(_NL_COLLATE_TABLEWC)) : wcscmp(left, right);
}
