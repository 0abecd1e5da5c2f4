/* The locales are C and a UTF-8 one under a few names. Any other fails, as on a Debian that has generated none. */
#include <errno.h>
#include <langinfo.h>
#include <stdbool.h>
#include <string.h>
#include "locale_impl.h"

extern size_t __mb_cur_max;

static const struct __locale_map utf8_locales[] = {
    {.name = "C.UTF-8"},     {.name = "C.utf8"},     {.name = "C.UTF8"},     {.name = "C.utf-8"},
    {.name = "en_US.UTF-8"}, {.name = "en_US.utf8"}, {.name = "en_US.UTF8"}, {.name = "en_US.utf-8"},
};
static const char *const categories[LC_ALL] = {"LC_CTYPE", "LC_NUMERIC", "LC_TIME", "LC_COLLATE", "LC_MONETARY", "LC_MESSAGES"};

volatile int __locale_lock[1];

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : 0;
}

/* glibc looks for a locale's files only once, so only the first failure sets errno. bash's warning shows that. */
static void note_missing(const char *name, size_t length) {
  static struct missing {
    struct missing *next;
    char name[];
  } *all;
  struct missing *entry = all;
  while (entry && (strncmp(entry->name, name, length) || entry->name[length])) entry = entry->next;
  if (entry || !(entry = calloc(1, sizeof *entry + length + 1))) return;
  memcpy(entry->name, name, length);
  entry->next = all;
  all = entry;
  errno = ENOENT;
}

static const struct __locale_map *find(const char *name, size_t length) {
  if (!strncmp(name, "C", length) || (length == 5 && !strncmp(name, "POSIX", length))) return 0;
  for (size_t i = 0; i < sizeof utf8_locales / sizeof *utf8_locales; i++)
    if (!strncmp(name, utf8_locales[i].name, length) && !utf8_locales[i].name[length]) return &utf8_locales[i];
  note_missing(name, length);
  return LOC_MAP_FAILED;
}

const struct __locale_map *__get_locale(int category, const char *name) {
  if (!*name) name = variable("LC_ALL") ?: variable(categories[category]) ?: variable("LANG") ?: "C";
  if (!strchr(name, ';')) return find(name, strlen(name));
  const char *entry = strstr(name, categories[category]);
  if (!entry || !(entry = strchr(entry, '='))) return LOC_MAP_FAILED;
  return find(entry + 1, strcspn(entry + 1, ";"));
}

static char *name_of(int category) {
  const struct __locale_map *map = libc.global_locale.cat[category];
  return map ? (char *)map->name : "C";
}

static char *name_of_all(void) {
  static char list[LC_ALL * sizeof "LC_MESSAGES=en_US.UTF-8"];
  bool mixed = false;
  for (int i = 1; i < LC_ALL; i++) mixed |= libc.global_locale.cat[i] != libc.global_locale.cat[0];
  if (!mixed) return name_of(0);
  char *at = list;
  for (int i = 0; i < LC_ALL; i++) at = stpcpy(stpcpy(stpcpy(stpcpy(at, i ? ";" : ""), categories[i]), "="), name_of(i));
  return list;
}

static void note_encoding(void) { __mb_cur_max = CURRENT_UTF8 ? 6 : 1; }

size_t __ctype_get_mb_cur_max(void) { return __mb_cur_max; }

char *setlocale(int category, const char *name) {
  if ((unsigned)category > LC_ALL) return errno = EINVAL, (char *)0;
  if (name) {
    struct __locale_struct wanted = libc.global_locale;
    for (int i = 0; i < LC_ALL; i++)
      if ((category == LC_ALL || category == i) && (wanted.cat[i] = __get_locale(i, name)) == LOC_MAP_FAILED) return 0;
    libc.global_locale = wanted;
    note_encoding();
  }
  return category == LC_ALL ? name_of_all() : name_of(category);
}

locale_t uselocale(locale_t wanted) {
  locale_t old = CURRENT_LOCALE;
  if (wanted) CURRENT_LOCALE = wanted == LC_GLOBAL_LOCALE ? &libc.global_locale : wanted;
  note_encoding();
  return old == &libc.global_locale ? LC_GLOBAL_LOCALE : old;
}
