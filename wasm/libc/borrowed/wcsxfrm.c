#include "locale-data.h"

#define locale_t struct collator *
#include "wcsmbs/wcsxfrm_l.c"
#undef locale_t

size_t wcsxfrm_l(wchar_t *restrict out, const wchar_t *restrict text, size_t room, locale_t locale) {
  return __wcsxfrm_l(out, text, room, __collation_rules_of(locale) ? COLLATOR(_NL_COLLATE_TABLEWC) : NO_RULES);
}

size_t wcsxfrm(wchar_t *restrict out, const wchar_t *restrict text, size_t room) {
  return __wcsxfrm_l(out, text, room, __collation_rules ? COLLATOR(_NL_COLLATE_TABLEWC) : NO_RULES);
}
