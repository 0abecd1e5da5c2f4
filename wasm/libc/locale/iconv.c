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
  bool big_endian;
} encodings[] = {
    {" UTF8 ", INT32_MAX, 0},
    {" ASCII USASCII ANSIX341968 ", 0x7f, 1},
    {" ISO88591 LATIN1 ", 0xff, 1},
    {" UTF16LE ", 0x10ffff, 2},
    {" UTF16BE ", 0x10ffff, 2, true},
    {" UTF32LE UCS4LE WCHART ", INT32_MAX, 4},
    {" UTF32BE UCS4BE UCS4 ", INT32_MAX, 4, true},
};
enum { ENCODINGS = sizeof encodings / sizeof *encodings, SUBSTITUTE = 1 << 16 };

static int find(const char *name) {
  char key[24] = " ", *at = key + 1;
  if (!*name || *name == '/') return MB_CUR_MAX == 1;
  for (; *name && *name != '/' && at < key + sizeof key - 2; name++)
    if (isalnum(*name)) *at++ = toupper(*name);
  *at = ' ';
  for (int i = 0; i < ENCODINGS; i++)
    if (strstr(encodings[i].names, key)) return i;
  return -1;
}

iconv_t iconv_open(const char *to_name, const char *from_name) {
  int to = find(to_name), from = find(from_name);
  if (to < 0 || from < 0) return errno = EINVAL, (iconv_t)-1;
  return (iconv_t)(1 << 17 | (strcasestr(to_name, "//TRANSLIT") ? SUBSTITUTE : 0) | to << 8 | from);
}

int iconv_close(iconv_t conversion) { return 0; }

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
  if (from->unit_bytes != 2 || *code >> 10 != 0xd800 >> 10)
    return *code > from->largest || IS_SURROGATE(*code) ? INVALID : from->unit_bytes;
  if (size < 4) return INCOMPLETE;
  unsigned low = get_unit(from, bytes + 2) - 0xdc00;
  *code = 0x10000 + ((*code & 0x3ff) << 10 | low);
  return low < 0x400 ? 4 : INVALID;
}

static size_t encode(const struct encoding *to, char *out, unsigned code) {
  if (!to->unit_bytes) return __wc_encode_utf8(out, code);
  if (to->unit_bytes != 2 || code < 0x10000) return put_unit(to, out, code);
  return put_unit(to, out, 0xd800 | (code - 0x10000) >> 10) + put_unit(to, out + 2, 0xdc00 | (code & 0x3ff));
}

size_t iconv(iconv_t conversion, char **restrict in, size_t *restrict in_left, char **restrict out, size_t *restrict out_left) {
  uintptr_t bits = (uintptr_t)conversion;
  const struct encoding *from = &encodings[bits & 0xff], *to = &encodings[bits >> 8 & 0xff];
  size_t substituted = 0;
  while (in && *in && *in_left > 0) {
    unsigned code;
    char bytes[6];
    size_t used = decode(from, &code, (unsigned char *)*in, *in_left);
    if (used >= INCOMPLETE) return errno = used == INVALID ? EILSEQ : EINVAL, -1;
    if (code > to->largest && !(bits & SUBSTITUTE)) return errno = EILSEQ, -1;
    if (code > to->largest) code = '?', substituted++;
    size_t made = encode(to, bytes, code);
    if (made > *out_left) return errno = E2BIG, -1;
    *out = mempcpy(*out, bytes, made);
    *out_left -= made;
    *in += used;
    *in_left -= used;
  }
  return substituted;
}
