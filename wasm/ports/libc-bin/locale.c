/* glibc's `locale` reads its private files. This one asks the libc, and so knows fewer keywords. */
#include <errno.h>
#include <getopt.h>
#include <langinfo.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof array / sizeof *array)

static const char *const categories[] = {"LC_CTYPE", "LC_NUMERIC", "LC_TIME", "LC_COLLATE", "LC_MONETARY", "LC_MESSAGES",
                                         "LC_PAPER", "LC_NAME", "LC_ADDRESS", "LC_TELEPHONE", "LC_MEASUREMENT", "LC_IDENTIFICATION"};

/* A list is so many items in a row. */
static const struct keyword {
  const char *name;
  nl_item first;
  int count;
} keywords[] = {
    {"charmap", CODESET, 1}, {"decimal_point", RADIXCHAR, 1}, {"thousands_sep", THOUSEP, 1},
    {"abday", ABDAY_1, 7}, {"day", DAY_1, 7}, {"abmon", ABMON_1, 12}, {"mon", MON_1, 12}, {"am_pm", AM_STR, 2},
    {"d_t_fmt", D_T_FMT, 1}, {"d_fmt", D_FMT, 1}, {"t_fmt", T_FMT, 1}, {"t_fmt_ampm", T_FMT_AMPM, 1}, {"date_fmt", _DATE_FMT, 1},
    {"crncystr", CRNCYSTR, 1}, {"yesexpr", YESEXPR, 1}, {"noexpr", NOEXPR, 1}, {"yesstr", YESSTR, 1}, {"nostr", NOSTR, 1},
};

static void take_from_environment(int category) {
  if (setlocale(category, "")) return;
  fprintf(stderr, "locale: Cannot set %s to default locale: %s\n", category == LC_ALL ? "LC_ALL" : categories[category], strerror(ENOENT));
}

static void print_settings(void) {
  const char *all = getenv("LC_ALL") ?: "", *lang = getenv("LANG") ?: "";
  printf("LANG=%s\nLANGUAGE=%s\n", lang, getenv("LANGUAGE") ?: "");
  for (size_t i = 0; i < COUNT(categories); i++) {
    const char *own = getenv(categories[i]);
    if (own && !*all) printf("%s=%s\n", categories[i], own);
    else printf("%s=\"%s\"\n", categories[i], *all ? all : *lang ? lang : "POSIX");
  }
  printf("LC_ALL=%s\n", all);
}

static void print_locales(void) {
  bool english_order = setlocale(LC_COLLATE, "") && *setlocale(LC_COLLATE, 0) == 'e';
  const char *english = setlocale(LC_TIME, "en_US.utf8") ? "en_US.utf8\n" : "";
  printf("C\nC.utf8\n%sPOSIX\n%s", english_order ? english : "", english_order ? "" : english);
}

static void print_keyword(const char *name, bool with_category, bool with_name) {
  const struct keyword *keyword = keywords;
  while (strcmp(keyword->name, name))
    if (++keyword == keywords + COUNT(keywords)) fprintf(stderr, "locale: unknown or unsupported name \"%s\"\n", name), exit(1);
  if (with_category) puts(categories[keyword->first >> 16]);
  if (with_name) printf("%s=\"", name);
  for (int i = 0; i < keyword->count; i++) printf("%s%s", i ? ";" : "", nl_langinfo(keyword->first + i));
  puts(with_name ? "\"" : "");
}

int main(int argc, char **argv) {
  static const struct option options[] = {
      {"all-locales", .val = 'a'}, {"category-name", .val = 'c'}, {"keyword-name", .val = 'k'}, {"version", .val = 'V'}, {0}};
  bool all = false, with_category = false, with_name = false;
  take_from_environment(LC_CTYPE);
  take_from_environment(LC_MESSAGES);
  for (int option; (option = getopt_long(argc, argv, "ackV", options, 0)) != -1;) {
    if (option == 'V') return puts("locale (hermitsh)"), 0;
    if (option == '?') return fputs("Usage: locale [-a] | locale [-ck] KEYWORD...\n", stderr), 64;
    all |= option == 'a', with_category |= option == 'c', with_name |= option == 'k';
  }
  take_from_environment(all ? LC_COLLATE : LC_ALL);
  if (all) print_locales();
  else if (optind == argc) print_settings();
  else while (optind < argc) print_keyword(argv[optind++], with_category, with_name);
  return fclose(stdout) != 0;
}
