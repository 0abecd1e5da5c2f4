/* The class, case and width of wide characters, from glibc's data. */
#include <string.h>
#include <wchar.h>
#include <wctype.h>
#include "locale_impl.h"

struct kind {
  short classes, width;
  int to_upper, to_lower;
};

#pragma clang diagnostic ignored "-Wmissing-braces"
#include "character-tables.h"

static inline const struct kind *kind_of(wint_t code, locale_t locale) {
  static const struct kind unknown = {.width = -1};
  if (code >= 0x80 && (code >= CODES || !locale->cat[LC_CTYPE])) return &unknown;
  return &kinds[kind_in_block[block_of[code / BLOCK] * BLOCK + code % BLOCK]];
}

#define CLASSES(X) \
  X(alnum, 1) X(alpha, 2) X(blank, 3) X(cntrl, 4) X(digit, 5) X(graph, 6) X(lower, 7) X(print, 8) X(punct, 9) X(space, 10) \
  X(upper, 11) X(xdigit, 12)

int iswctype_l(wint_t code, wctype_t class, locale_t locale) { return kind_of(code, locale)->classes >> class & 1; }
int iswctype(wint_t code, wctype_t class) { return iswctype_l(code, class, CURRENT_LOCALE); }

#define DEFINE_TEST(name, class)                                                              \
  int isw##name##_l(wint_t code, locale_t locale) { return iswctype_l(code, class, locale); } \
  int(isw##name)(wint_t code) { return iswctype(code, class); }
CLASSES(DEFINE_TEST)

wctype_t wctype(const char *wanted) {
#define MATCH(name, class) if (!strcmp(wanted, #name)) return class;
  CLASSES(MATCH)
  return 0;
}
wctype_t wctype_l(const char *wanted, locale_t locale) { return wctype(wanted); }

wint_t towupper_l(wint_t code, locale_t locale) { return code + kind_of(code, locale)->to_upper; }
wint_t towlower_l(wint_t code, locale_t locale) { return code + kind_of(code, locale)->to_lower; }
wint_t towupper(wint_t code) { return towupper_l(code, CURRENT_LOCALE); }
wint_t towlower(wint_t code) { return towlower_l(code, CURRENT_LOCALE); }
int wcwidth(wchar_t code) { return kind_of(code, CURRENT_LOCALE)->width; }
