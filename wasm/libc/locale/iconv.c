/* Unicode's own encodings, ASCII and Latin-1. Unlike musl's, it refuses what it cannot convert, as glibc's does. */
#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "utf8.h"

static const struct encoding {
  const char *names; /* without punctuation */
  unsigned largest, unit_bytes;
  bool big_endian, marked; /* a marked one starts with a byte-order mark */
  const uint16_t *upper_half;
} encodings[] = {
    {" UTF8 ", INT32_MAX, 0},
    {" ASCII USASCII ANSIX341968 ", 0x7f, 1},
    {" ISO88591 LATIN1 L1 ", 0xff, 1},
    {" UCS2 UCS2LE ", 0xffff, 2},
    {" UCS2BE ", 0xffff, 2, true},
    {" UTF16 ", 0x10ffff, 2, .marked = true},
    {" UTF32 ", INT32_MAX, 4, .marked = true},
    {" UTF16LE ", 0x10ffff, 2},
    {" UTF16BE ", 0x10ffff, 2, true},
    {" UTF32LE UCS4LE WCHART ", INT32_MAX, 4},
    {" UTF32BE UCS4BE UCS4 ", INT32_MAX, 4, true},
};
#define BYTE_ORDER_MARK 0xfeff

struct conversion {
  struct encoding from, to;
  bool transliterates, ignores;
};

/* The `iconv` program brings tables for these. */
weak const uint16_t *__iconv_upper_half(const char *key) { return 0; }
weak const char *__iconv_transliteration(unsigned code) { return "?"; }

static bool find(const char *name, struct encoding *out) {
  char key[24] = " ", *at = key + 1;
  if (!*name || *name == '/') return *out = encodings[MB_CUR_MAX == 1], true;
  for (; *name && *name != '/' && at < key + sizeof key - 2; name++)
    if (isalnum(*name)) *at++ = toupper(*name);
  *at = ' ';
  for (size_t i = 0; i < sizeof encodings / sizeof *encodings; i++)
    if (strstr(encodings[i].names, key)) return *out = encodings[i], true;
  *out = (struct encoding){.largest = 0x7f, .unit_bytes = 1, .upper_half = __iconv_upper_half(key)};
  return out->upper_half;
}

iconv_t iconv_open(const char *to, const char *from) {
  const char *options = strchrnul(to, '/');
  struct conversion found = {.transliterates = strcasestr(options, "TRANSLIT"), .ignores = strcasestr(options, "IGNORE")};
  if (!find(to, &found.to) || !find(from, &found.from)) return errno = EINVAL, (iconv_t)-1;
  void *kept = malloc(sizeof found);
  return kept ? memcpy(kept, &found, sizeof found) : (iconv_t)-1;
}

int iconv_close(iconv_t conversion) { return free(conversion), 0; }

static int shift_of(const struct encoding *encoding, unsigned byte) {
  return 8 * (encoding->big_endian ? encoding->unit_bytes - 1 - byte : byte);
}

static unsigned get_unit(const struct encoding *from, const unsigned char *bytes) {
  unsigned unit = 0;
  for (unsigned i = 0; i < from->unit_bytes; i++) unit |= (unsigned)bytes[i] << shift_of(from, i);
  return unit;
}

static size_t put_unit(const struct encoding *to, char *out, unsigned unit) {
  for (unsigned i = 0; i < to->unit_bytes; i++) out[i] = unit >> shift_of(to, i);
  return to->unit_bytes;
}

static size_t decode(const struct encoding *from, unsigned *code, const unsigned char *bytes, size_t size) {
  if (!from->unit_bytes) return __mb_decode_utf8((wchar_t *)code, bytes, size, &(mbstate_t){0});
  if (size < from->unit_bytes) return INCOMPLETE;
  *code = get_unit(from, bytes);
  if (from->upper_half && *code >= 0x80) return (*code = from->upper_half[*code - 0x80]) ? 1 : INVALID;
  if (from->largest != 0x10ffff || *code >> 10 != 0xd800 >> 10)
    return *code > from->largest || IS_SURROGATE(*code) ? INVALID : from->unit_bytes;
  if (size < 4) return INCOMPLETE;
  unsigned low = get_unit(from, bytes + 2) - 0xdc00;
  *code = 0x10000 + ((*code & 0x3ff) << 10 | low);
  return low < 0x400 ? 4 : INVALID;
}

/* Zero if the encoding lacks the character. */
static size_t encode(const struct encoding *to, char *out, unsigned code) {
  if (code > to->largest) {
    for (unsigned i = 0; to->upper_half && i < 0x80; i++)
      if (to->upper_half[i] == code) return put_unit(to, out, 0x80 + i);
    return 0;
  }
  if (!to->unit_bytes) return __wc_encode_utf8(out, code);
  if (to->unit_bytes != 2 || code < 0x10000) return put_unit(to, out, code);
  return put_unit(to, out, 0xd800 | (code - 0x10000) >> 10) + put_unit(to, out + 2, 0xdc00 | (code & 0x3ff));
}

/* Takes the byte order from a mark at the start. Returns the mark's size. */
static size_t read_mark(struct encoding *from, const unsigned char *bytes, size_t size) {
  if (!from->marked || size < from->unit_bytes) return 0;
  from->marked = false;
  for (int tries = 2; tries > 0; tries--, from->big_endian = !from->big_endian)
    if (get_unit(from, bytes) == BYTE_ORDER_MARK) return from->unit_bytes;
  return 0;
}

size_t iconv(iconv_t descriptor, char **restrict in, size_t *restrict in_left, char **restrict out, size_t *restrict out_left) {
  struct conversion *conversion = descriptor;
  struct encoding *from = &conversion->from, *to = &conversion->to;
  size_t substituted = 0;
  bool ignored = false;
  for (size_t used; in && *in && *in_left > 0; *in += used, *in_left -= used) {
    unsigned code;
    char bytes[128];
    if ((used = read_mark(from, (unsigned char *)*in, *in_left))) continue;
    used = decode(from, &code, (unsigned char *)*in, *in_left);
    if (used == INCOMPLETE) return errno = EINVAL, -1;
    size_t mark = to->marked ? put_unit(to, bytes, BYTE_ORDER_MARK) : 0;
    size_t made = used == INVALID ? 0 : encode(to, bytes + mark, code);
    if (!made && used != INVALID && conversion->transliterates) {
      for (const char *at = __iconv_transliteration(code); *at; at++) made += encode(to, bytes + mark + made, *at);
      substituted++;
    } else if (!made) {
      if (!conversion->ignores) return errno = EILSEQ, -1;
      if (used == INVALID) used = from->unit_bytes ?: 1;
      ignored = true;
      continue;
    }
    if (mark + made > *out_left) return errno = E2BIG, -1;
    *out = mempcpy(*out, bytes, mark + made);
    *out_left -= mark + made;
    to->marked = false;
  }
  return ignored ? errno = EILSEQ, -1 : substituted;
}
