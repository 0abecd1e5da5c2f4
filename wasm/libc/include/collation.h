/* glibc's tables for the order of text, under the names that its code uses. */
#ifndef HERMITSH_COLLATION_H
#define HERMITSH_COLLATION_H

#include <locale.h>
#include <stdint.h>

/* In the order of an LC_COLLATE file. MB tables are for bytes, and WC tables for wide characters. */
enum collation_item {
  _NL_COLLATE_NRULES, _NL_COLLATE_RULESETS,
  _NL_COLLATE_TABLEMB, _NL_COLLATE_WEIGHTMB, _NL_COLLATE_EXTRAMB, _NL_COLLATE_INDIRECTMB,
  _NL_COLLATE_TABLEWC = 9, _NL_COLLATE_WEIGHTWC, _NL_COLLATE_EXTRAWC, _NL_COLLATE_INDIRECTWC,
  _NL_COLLATE_SYMB_HASH_SIZEMB, _NL_COLLATE_SYMB_TABLEMB, _NL_COLLATE_SYMB_EXTRAMB, _NL_COLLATE_COLLSEQMB, _NL_COLLATE_COLLSEQWC,
  _NL_COLLATE_CODESET
};

struct __locale_data {
  union {
    const char *string;
    uint32_t word;
  } values[_NL_COLLATE_CODESET];
};

#define COLLATION_FOLDER "/usr/lib/locale/en_US.utf8"
/* Letters, accents, case, and then all else. */
#define ENGLISH_RULES 4

/* How many passes a comparison makes, in the current locale or in another. With none it goes by code point. */
extern uint32_t __collation_rules;
uint32_t __collation_rules_of(locale_t locale);

/* The tables of en_US, with at least `item` and its neighbours read. */
struct __locale_data *__collation_with(enum collation_item item);

/* One table of the current locale. Without rules there is only _NL_COLLATE_COLLSEQMB, and any other is null. */
const char *__collation_table(enum collation_item item);

#endif
