#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include "charsets.h"
#include "utf8.h"

#define FOLDER "/usr/lib/gconv/"
#define ONLY_DECODES (1u << 30)
#define ONLY_ENCODES (1u << 31)

/* A sequence has its bytes from the top of a word down, and their number at the bottom. */
struct charset {
  size_t count;
  struct pair {
    uint32_t from, to;
  } pairs[];
};

static int next_letter(const char **name) {
  while (**name && **name != '/' && **name != ' ' && !isalnum(**name)) ++*name;
  return isalnum(**name) ? toupper(*(*name)++) : 0;
}

bool __is_same_charset(const char *name, const char *other) {
  for (int letter; (letter = next_letter(&name)) == next_letter(&other);)
    if (!letter) return true;
  return false;
}

/* Each line of `names` has a name and a file. */
static FILE *open_charset(const char *name) {
  char line[128], path[sizeof FOLDER + sizeof line];
  FILE *names = fopen(FOLDER "names", "re");
  if (!names) return 0;
  char *file = 0;
  while (!file && fgets(line, sizeof line, names))
    if (__is_same_charset(line, name)) file = strchr(line, ' ');
  fclose(names);
  if (!file) return 0;
  *strchrnul(file, '\n') = 0;
  strcpy(stpcpy(path, FOLDER), file + 1);
  return fopen(path, "re");
}

static int by_from(const void *a, const void *b) {
  const struct pair *one = a, *other = b;
  return one->from < other->from ? -1 : one->from > other->from;
}

/* The file has the differences between its sequences, and then those between their characters. */
static struct charset *from_columns(const uint32_t *words, size_t count, bool for_encoding) {
  struct charset *charset = malloc(sizeof *charset + count * sizeof(struct pair));
  if (!charset) return 0;
  charset->count = 0;
  uint32_t sequence = 0, marked = 0;
  for (size_t i = 0; i < count; i++) {
    sequence += words[i], marked += words[count + i];
    uint32_t code = marked & ~(ONLY_DECODES | ONLY_ENCODES);
    if (marked & (for_encoding ? ONLY_DECODES : ONLY_ENCODES)) continue;
    charset->pairs[charset->count++] = for_encoding ? (struct pair){code, sequence} : (struct pair){sequence, code};
  }
  if (for_encoding) qsort(charset->pairs, charset->count, sizeof(struct pair), by_from);
  return charset;
}

struct charset *__load_charset(const char *name, bool for_encoding) {
  FILE *file = open_charset(name);
  if (!file) return 0;
  struct stat status;
  size_t count = fstat(fileno(file), &status) ? 0 : status.st_size / sizeof(struct pair);
  uint32_t *words = calloc(count, sizeof(struct pair));
  bool is_read = words && fread(words, sizeof(struct pair), count, file) == count;
  struct charset *charset = is_read ? from_columns(words, count, for_encoding) : 0;
  free(words);
  fclose(file);
  return charset;
}

static const struct pair *first_from(const struct charset *charset, uint32_t least) {
  size_t low = 0, high = charset->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (charset->pairs[middle].from < least) low = middle + 1;
    else high = middle;
  }
  return low < charset->count ? &charset->pairs[low] : 0;
}

size_t __charset_decode(const struct charset *charset, unsigned *code, const unsigned char *bytes, size_t size) {
  uint32_t start = 0;
  for (size_t used = 1; used <= 3; used++) {
    if (used > size) return INCOMPLETE;
    int shift = 32 - 8 * used;
    start |= (uint32_t)bytes[used - 1] << shift;
    const struct pair *found = first_from(charset, start);
    if (!found || found->from >> shift != start >> shift) break;
    if (found->from == (start | used)) return *code = found->to, used;
  }
  return INVALID;
}

size_t __charset_encode(const struct charset *charset, char *out, unsigned code) {
  const struct pair *found = first_from(charset, code);
  size_t size = found && found->from == code ? found->to & 3 : 0;
  for (size_t i = 0; i < size; i++) out[i] = found->to >> (24 - 8 * i);
  return size;
}
