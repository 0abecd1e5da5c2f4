/* Writes the build machine's glibc's character sets, whose names it reads, as the files of wasm/libc/locale/charsets.c.
 * It leaves out those that have states, join characters, or take more than three bytes for one. */
#include <errno.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ONLY_DECODES (1u << 30)
#define ONLY_ENCODES (1u << 31)
#define MAX_PAIRS 0x20000

/* Each is tens of kilobytes, so their rare variants are left out. */
static const char *const multibyte[] = {"BIG5", "CP932", "CP949", "EUC-JP", "EUC-KR", "GB2312", "GBK", "SHIFT_JIS"};

static struct pair {
  uint32_t bytes, code;
} pairs[MAX_PAIRS];
static size_t count;
static bool is_multibyte;

static struct written {
  char path[80];
  size_t count;
  struct pair *pairs;
} written[1024], *next_written = written;

/* The number of bytes made, or a negated errno. What comes out only at the end counts as a state. */
static long convert(iconv_t conversion, void *in, size_t size, void *out, size_t room) {
  size_t left = room;
  iconv(conversion, 0, 0, 0, 0);
  if (iconv(conversion, (char **)&in, &size, (char **)&out, &left) == (size_t)-1) return -errno;
  size_t made = room - left;
  iconv(conversion, 0, 0, (char **)&out, &left);
  return room - left == made ? made : 0;
}

static uint32_t packed(const unsigned char *bytes, size_t size) {
  uint32_t word = size;
  for (size_t i = 0; i < size; i++) word |= (uint32_t)bytes[i] << (24 - 8 * i);
  return word;
}

static bool explore(iconv_t decoder, unsigned char *bytes, size_t size) {
  for (int last = 0; last < 256; last++) {
    uint32_t codes[8];
    bytes[size - 1] = last;
    long made = convert(decoder, bytes, size, codes, sizeof codes);
    is_multibyte |= made == -EINVAL;
    if (made == sizeof *codes && count < MAX_PAIRS / 2) pairs[count++] = (struct pair){packed(bytes, size), *codes | ONLY_DECODES};
    else if (made == -EINVAL ? size == 3 || !explore(decoder, bytes, size + 1) : made != -EILSEQ) return false;
  }
  return true;
}

static int by_bytes(const void *a, const void *b) {
  const struct pair *one = a, *other = b;
  return one->bytes < other->bytes ? -1 : one->bytes > other->bytes;
}

static bool add_encodings(iconv_t encoder) {
  size_t decoded = count;
  for (uint32_t code = 0; code < 0x10000; code++) {
    unsigned char bytes[16];
    long made = convert(encoder, &code, sizeof code, bytes, sizeof bytes);
    if (made < 0) continue;
    if (made == 0 || made > 3) return false;
    struct pair wanted = {packed(bytes, made), code | ONLY_ENCODES}, *same = bsearch(&wanted, pairs, decoded, sizeof wanted, by_bytes);
    if (same && same->code == (code | ONLY_DECODES)) same->code = code;
    else pairs[count++] = wanted;
  }
  return true;
}

/* Each column is written as differences, which compress well. */
static void write_pairs(const char *path) {
  FILE *file = fopen(path, "w");
  for (size_t i = 0; i < count; i++) fwrite(&(uint32_t){pairs[i].bytes - (i ? pairs[i - 1].bytes : 0)}, 4, 1, file);
  for (size_t i = 0; i < count; i++) fwrite(&(uint32_t){pairs[i].code - (i ? pairs[i - 1].code : 0)}, 4, 1, file);
  fclose(file);
}

/* The file that has this set, or null. */
static const char *path_for(const char *name, bool may_be_multibyte) {
  iconv_t decoder = iconv_open("WCHAR_T", name);
  if (decoder == (iconv_t)-1) return 0;
  count = is_multibyte = 0;
  bool is_plain = explore(decoder, (unsigned char[3]){0}, 1);
  iconv_close(decoder);
  if (!is_plain) return 0;
  size_t size = count * sizeof *pairs;
  for (struct written *known = written; known < next_written; known++)
    if (known->count == count && !memcmp(known->pairs, pairs, size)) return known->path;
  if (is_multibyte && !may_be_multibyte) return 0;
  *next_written = (struct written){.count = count, .pairs = memcpy(malloc(size), pairs, size)};
  if (!add_encodings(iconv_open(name, "WCHAR_T"))) return 0;
  snprintf(next_written->path, sizeof next_written->path, "%s%s", is_multibyte ? "multibyte/" : "", name);
  write_pairs(next_written->path);
  return next_written++->path;
}

int main(void) {
  for (size_t i = 0; i < sizeof multibyte / sizeof *multibyte; i++)
    if (!path_for(multibyte[i], true)) return fprintf(stderr, "this machine's glibc lacks %s\n", multibyte[i]), 1;
  char name[64];
  for (const char *path; scanf(" %63[^/]%*s", name) == 1;)
    if (strcmp(name, "ISO-10646") && (path = path_for(name, false))) printf("%s %s\n", name, path);
}
