/* musl's answers, except where glibc's differ. */
#include <langinfo.h>
#include "english.h"

#undef weak_alias
#define weak_alias(name, alias)
#include <src/locale/langinfo.c>

static char *in_english(nl_item item) {
  switch (item) {
    case D_T_FMT: return "%a %d %b %Y %r %Z";
    case D_FMT: return "%m/%d/%Y";
    case T_FMT: return "%r";
    case _DATE_FMT: return "%a %b %e %r %Z %Y";
    case THOUSEP: return ",";
    case CRNCYSTR: return "-$";
    case YESEXPR: return "^[+1yY]";
    case NOEXPR: return "^[-0nN]";
    case YESSTR: return "yes";
    case NOSTR: return "no";
    default: return 0;
  }
}

char *nl_langinfo_l(nl_item item, locale_t locale) {
  char *english = in_english(item);
  if (english && is_english(locale, item >> 16)) return english;
  switch (item) {
    case CODESET: return locale->cat[LC_CTYPE] ? "UTF-8" : "ANSI_X3.4-1968";
    case D_T_FMT: return "%a %b %e %H:%M:%S %Y";
    case _DATE_FMT: return "%a %b %e %H:%M:%S %Z %Y";
    case CRNCYSTR: return "-";
    case ERA_D_FMT: case ERA_D_T_FMT: case ERA_T_FMT: case ALT_DIGITS: case YESSTR: case NOSTR: return "";
    default: return __nl_langinfo_l(item, locale);
  }
}

char *nl_langinfo(nl_item item) { return nl_langinfo_l(item, CURRENT_LOCALE); }
