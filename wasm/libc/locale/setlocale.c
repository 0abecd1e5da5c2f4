/* The locales are C, C.UTF-8 and en_US.UTF-8. Any other fails, as on a Debian that has not generated it. */
#include <ctype.h>
#include <errno.h>
#include <langinfo.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>
#include "collation.h"
#include "english.h"

extern size_t __mb_cur_max;

/* Each spelling that has been accepted, since setlocale gives it back. */
static const struct __locale_map usual = {.name = "C.UTF-8"}, *accepted = &usual;
static const char *const categories[LC_ALL] = {"LC_CTYPE", "LC_NUMERIC", "LC_TIME", "LC_COLLATE", "LC_MONETARY", "LC_MESSAGES"};
/* Nothing here depends on these, but glibc sets no category unless it can set them too. */
static const char *const other_categories[] = {"LC_PAPER", "LC_NAME", "LC_ADDRESS", "LC_TELEPHONE", "LC_MEASUREMENT", "LC_IDENTIFICATION"};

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

/* glibc ignores case and punctuation in the name of an encoding. */
static bool names_utf8(const char *encoding) {
  const char *wanted = "utf8";
  for (; *encoding; encoding++)
    if (isalnum(*encoding) && tolower(*encoding) != *wanted++) return false;
  return !*wanted;
}

static bool is_installed(const char *name) {
  if (!strncmp(name, "C.", 2)) return names_utf8(name + 2);
  return !strncmp(name, "en_US.", 6) && names_utf8(name + 6) && __syscall(SYS_access, COLLATION_FOLDER, F_OK) == 0;
}

static const struct __locale_map *find(const char *name, size_t length) {
  if (!strncmp(name, "C", length) || (length == 5 && !strncmp(name, "POSIX", length))) return 0;
  for (const struct __locale_map *map = accepted; map; map = map->next)
    if (!strncmp(name, map->name, length) && !map->name[length]) return map;
  struct __locale_map fresh = {.next = accepted}, *kept;
  if (length <= LOCALE_NAME_MAX && is_installed(memcpy(fresh.name, name, length)))
    return (kept = malloc(sizeof fresh)) ? accepted = memcpy(kept, &fresh, sizeof fresh) : LOC_MAP_FAILED;
  note_missing(name, length);
  return LOC_MAP_FAILED;
}

static const char *from_environment(const char *category) { return variable("LC_ALL") ?: variable(category) ?: variable("LANG") ?: "C"; }

static bool has_other_categories(void) {
  for (size_t i = 0; i < sizeof other_categories / sizeof *other_categories; i++) {
    const char *name = from_environment(other_categories[i]);
    if (find(name, strlen(name)) == LOC_MAP_FAILED) return false;
  }
  return true;
}

const struct __locale_map *__get_locale(int category, const char *name) {
  if (!*name) name = from_environment(categories[category]);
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
  static char list[LC_ALL * (sizeof "LC_MESSAGES=" + LOCALE_NAME_MAX)];
  bool mixed = false;
  for (int i = 1; i < LC_ALL; i++) mixed |= libc.global_locale.cat[i] != libc.global_locale.cat[0];
  if (!mixed) return name_of(0);
  char *at = list;
  for (int i = 0; i < LC_ALL; i++) at = stpcpy(stpcpy(stpcpy(stpcpy(at, i ? ";" : ""), categories[i]), "="), name_of(i));
  return list;
}

uint32_t __collation_rules_of(locale_t locale) { return is_english(locale, LC_COLLATE) ? ENGLISH_RULES : 0; }

/* Call it when the locale may have changed, as it does with the thread. */
void __note_locale(void) {
  __mb_cur_max = CURRENT_UTF8 ? 6 : 1;
  __collation_rules = __collation_rules_of(CURRENT_LOCALE);
}

size_t __ctype_get_mb_cur_max(void) { return __mb_cur_max; }

char *setlocale(int category, const char *name) {
  if ((unsigned)category > LC_ALL) return errno = EINVAL, (char *)0;
  if (name) {
    if (category == LC_ALL && !*name && !has_other_categories()) return 0;
    struct __locale_struct wanted = libc.global_locale;
    for (int i = 0; i < LC_ALL; i++)
      if ((category == LC_ALL || category == i) && (wanted.cat[i] = __get_locale(i, name)) == LOC_MAP_FAILED) return 0;
    libc.global_locale = wanted;
    __note_locale();
  }
  return category == LC_ALL ? name_of_all() : name_of(category);
}

locale_t uselocale(locale_t wanted) {
  locale_t old = CURRENT_LOCALE;
  if (wanted) CURRENT_LOCALE = wanted == LC_GLOBAL_LOCALE ? &libc.global_locale : wanted;
  __note_locale();
  return old == &libc.global_locale ? LC_GLOBAL_LOCALE : old;
}
