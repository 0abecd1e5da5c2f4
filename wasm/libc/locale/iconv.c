/* Unicode's own encodings, ASCII and Latin-1 are built in. Unlike musl's, it refuses what it cannot convert, as glibc's does. */
#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "charsets.h"
#include "utf8.h"

static const struct encoding {
  const char *names; /* each after a space */
  unsigned largest, unit_bytes;
  bool big_endian, marked; /* a marked one starts with a byte-order mark */
  struct charset *charset;
  /* ISO-2022-JP is in one of these sets at a time, and has EUC-JP's charset. */
  enum { NO_SHIFTS, IN_ASCII, IN_ROMAN, IN_KANJI } shift;
} encodings[] = {
    {" UTF8", INT32_MAX, 0},
    {" ASCII USASCII ANSIX341968", 0x7f, 1},
    {" ISO88591 LATIN1 L1", 0xff, 1},
    {" UCS2 UCS2LE", 0xffff, 2},
    {" UCS2BE", 0xffff, 2, true},
    {" UTF16", 0x10ffff, 2, .marked = true},
    {" UTF32", INT32_MAX, 4, .marked = true},
    {" UTF16LE", 0x10ffff, 2},
    {" UTF16BE", 0x10ffff, 2, true},
    {" UTF32LE UCS4LE WCHART", INT32_MAX, 4},
    {" UTF32BE UCS4BE UCS4", INT32_MAX, 4, true},
};
#define BYTE_ORDER_MARK 0xfeff

struct conversion {
  struct encoding from, to;
  bool transliterates, ignores;
};

/* The `iconv` program brings tables for this. */
weak const char *__iconv_transliteration(unsigned code) { return "?"; }

static bool is_among(const char *names, const char *name) {
  for (; names; names = strchr(names, ' '))
    if (__is_same_charset(++names, name)) return true;
  return false;
}

static bool find(const char *name, struct encoding *out, bool for_encoding) {
  if (!*name || *name == '/') return *out = encodings[MB_CUR_MAX == 1], true;
  for (size_t i = 0; i < sizeof encodings / sizeof *encodings; i++)
    if (is_among(encodings[i].names, name)) return *out = encodings[i], true;
  out->shift = is_among(" ISO2022JP CSISO2022JP", name) ? IN_ASCII : NO_SHIFTS;
  return (out->charset = __load_charset(out->shift ? "EUC-JP" : name, for_encoding));
}

int iconv_close(iconv_t descriptor) {
  struct conversion *conversion = descriptor;
  free(conversion->from.charset);
  free(conversion->to.charset);
  return free(conversion), 0;
}

iconv_t iconv_open(const char *to, const char *from) {
  const char *options = strchrnul(to, '/');
  struct conversion *conversion = malloc(sizeof *conversion);
  if (!conversion) return (iconv_t)-1;
  *conversion = (struct conversion){.transliterates = strcasestr(options, "TRANSLIT"), .ignores = strcasestr(options, "IGNORE")};
  if (find(to, &conversion->to, true) && find(from, &conversion->from, false)) return conversion;
  iconv_close(conversion);
  return errno = EINVAL, (iconv_t)-1;
}

#define ESCAPE_BYTES 3
static const char escapes[][ESCAPE_BYTES] = {[IN_ASCII] = "\e(B", [IN_ROMAN] = "\e(J", [IN_KANJI] = "\e$B"};
#define YEN 0xa5
#define OVERLINE 0x203e

/* Returns the size of an escape that changes the set. */
static size_t read_shift(struct encoding *from, const char *bytes, size_t size) {
  for (int shift = IN_ASCII; from->shift && size >= ESCAPE_BYTES && shift <= IN_KANJI; shift++)
    if (!memcmp(bytes, escapes[shift], ESCAPE_BYTES) || (shift == IN_KANJI && !memcmp(bytes, "\e$@", ESCAPE_BYTES)))
      return from->shift = shift, ESCAPE_BYTES;
  return 0;
}

static size_t write_shift(struct encoding *to, char *out, int shift) {
  if (to->shift == shift) return 0;
  memcpy(out, escapes[to->shift = shift], ESCAPE_BYTES);
  return ESCAPE_BYTES;
}

static size_t decode_shifted(const struct encoding *from, unsigned *code, const unsigned char *bytes, size_t size) {
  if (*bytes >= 0x80) return INVALID;
  if (*bytes == '\e' && size < ESCAPE_BYTES) return INCOMPLETE;
  *code = from->shift != IN_ROMAN ? *bytes : *bytes == '\\' ? YEN : *bytes == '~' ? OVERLINE : *bytes;
  if (from->shift != IN_KANJI || !isgraph(*bytes)) return 1;
  if (size < 2) return INCOMPLETE;
  return isgraph(bytes[1]) ? __charset_decode(from->charset, code, (unsigned char[]){bytes[0] | 0x80, bytes[1] | 0x80}, 2) : INVALID;
}

static size_t encode_shifted(struct encoding *to, char *out, unsigned code) {
  unsigned char bytes[3] = {code == YEN ? '\\' : code == OVERLINE ? '~' : code};
  bool is_roman = code == YEN || code == OVERLINE || (to->shift == IN_ROMAN && code > ' ' && code < 0x80 && code != '\\' && code != '~');
  int shift = is_roman ? IN_ROMAN : code < 0x80 ? IN_ASCII : IN_KANJI;
  if (shift == IN_KANJI && (__charset_encode(to->charset, (char *)bytes, code) != 2 || bytes[0] <= 0xa0)) return 0;
  size_t made = write_shift(to, out, shift);
  for (int i = 0; i <= (shift == IN_KANJI); i++) out[made++] = bytes[i] & 0x7f;
  return made;
}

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
  if (from->shift) return decode_shifted(from, code, bytes, size);
  if (from->charset) return __charset_decode(from->charset, code, bytes, size);
  if (!from->unit_bytes) return __mb_decode_utf8((wchar_t *)code, bytes, size, &(mbstate_t){0});
  if (size < from->unit_bytes) return INCOMPLETE;
  *code = get_unit(from, bytes);
  if (from->largest != 0x10ffff || *code >> 10 != 0xd800 >> 10)
    return *code > from->largest || IS_SURROGATE(*code) ? INVALID : from->unit_bytes;
  if (size < 4) return INCOMPLETE;
  unsigned low = get_unit(from, bytes + 2) - 0xdc00;
  *code = 0x10000 + ((*code & 0x3ff) << 10 | low);
  return low < 0x400 ? 4 : INVALID;
}

/* Zero if the encoding lacks the character. */
static size_t encode(struct encoding *to, char *out, unsigned code) {
  if (to->shift) return encode_shifted(to, out, code);
  if (to->charset) return __charset_encode(to->charset, out, code);
  if (code > to->largest) return 0;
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

/* Goes back to the first state, and writes what it takes to get there. */
static size_t reset(struct conversion *conversion, char **out, size_t *out_left) {
  if (conversion->to.shift > IN_ASCII && out && *out) {
    if (*out_left < ESCAPE_BYTES) return errno = E2BIG, -1;
    *out += write_shift(&conversion->to, *out, IN_ASCII);
    *out_left -= ESCAPE_BYTES;
  }
  if (conversion->to.shift) conversion->to.shift = IN_ASCII;
  if (conversion->from.shift) conversion->from.shift = IN_ASCII;
  return 0;
}

size_t iconv(iconv_t descriptor, char **restrict in, size_t *restrict in_left, char **restrict out, size_t *restrict out_left) {
  struct conversion *conversion = descriptor;
  struct encoding *from = &conversion->from, *to = &conversion->to;
  if (!in || !*in) return reset(conversion, out, out_left);
  size_t substituted = 0;
  bool ignored = false;
  for (size_t used; *in_left > 0; *in += used, *in_left -= used) {
    unsigned code;
    char bytes[128];
    if ((used = read_mark(from, (unsigned char *)*in, *in_left) ?: read_shift(from, *in, *in_left))) continue;
    used = decode(from, &code, (unsigned char *)*in, *in_left);
    if (used == INCOMPLETE) return errno = EINVAL, -1;
    int shift = to->shift;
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
    if (mark + made > *out_left) return to->shift = shift, errno = E2BIG, -1;
    *out = mempcpy(*out, bytes, mark + made);
    *out_left -= mark + made;
    to->marked = false;
  }
  return ignored ? errno = EILSEQ, -1 : substituted;
}
