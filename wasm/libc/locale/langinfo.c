/* musl's answers, with glibc's name for ASCII. */
#include <langinfo.h>
#include "locale_impl.h"

#undef weak_alias
#define weak_alias(name, alias)
#include <src/locale/langinfo.c>

char *nl_langinfo_l(nl_item item, locale_t locale) {
  return item == CODESET && !locale->cat[LC_CTYPE] ? "ANSI_X3.4-1968" : __nl_langinfo_l(item, locale);
}

char *nl_langinfo(nl_item item) { return nl_langinfo_l(item, CURRENT_LOCALE); }
