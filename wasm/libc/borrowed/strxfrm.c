#include "locale-data.h"

#define locale_t struct collator *
#include "string/strxfrm_l.c"
#undef locale_t

size_t strxfrm_l(char *restrict out, const char *restrict text, size_t room, locale_t locale) {
  return __strxfrm_l(out, text, room, __collation_rules_of(locale) ? COLLATOR(_NL_COLLATE_TABLEMB) : NO_RULES);
}

size_t strxfrm(char *restrict out, const char *restrict text, size_t room) {
  return __strxfrm_l(out, text, room, __collation_rules ? COLLATOR(_NL_COLLATE_TABLEMB) : NO_RULES);
}
