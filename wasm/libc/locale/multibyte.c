/* Conversions as in glibc 2.36, where the C locale is strictly ASCII. */
#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>
#include "locale_impl.h"
#include "utf8.h"

static size_t refuse(void) { return errno = EILSEQ, INVALID; }

/* A state holds the bytes still wanted and the whole length in its first word, and the bits so far in its second. */
size_t __mb_decode_utf8(wchar_t *out, const unsigned char *bytes, size_t size, mbstate_t *state) {
  static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000, 0x200000, 0x4000000};
  unsigned wanted = state->__opaque1 & 7, length = state->__opaque1 >> 3, code = state->__opaque2;
  size_t used = 0;
  if (!wanted) {
    code = bytes[used++];
    if (code < 0x80) return *out = code, 1;
    if (code < 0xc2 || code > 0xfd) return refuse();
    length = __builtin_clz(~code << 24);
    wanted = length - 1;
    code &= 0x7f >> length;
  }
  *state = (mbstate_t){0};
  for (; wanted; wanted--, used++) {
    if (used == size) return *state = (mbstate_t){wanted | length << 3, code}, INCOMPLETE;
    if ((bytes[used] & 0xc0) != 0x80) return refuse();
    code = code << 6 | (bytes[used] & 0x3f);
  }
  if (code < smallest[length] || IS_SURROGATE(code)) return refuse();
  *out = code;
  return used;
}

size_t __wc_encode_utf8(char *out, unsigned code) {
  if (code < 0x80) return *out = code, 1;
  if (code > INT32_MAX || IS_SURROGATE(code)) return refuse();
  size_t length = (35 - __builtin_clz(code)) / 5;
  for (size_t i = length - 1; i > 0; i--, code >>= 6) out[i] = 0x80 | (code & 0x3f);
  *out = 0xff00 >> length | code;
  return length;
}

size_t __mbrtowc(wchar_t *restrict out, const char *restrict text, size_t size, mbstate_t *restrict state) {
  static mbstate_t own_state;
  static wchar_t ignored;
  if (!state) state = &own_state;
  if (!text) text = "", size = 1, out = 0;
  if (!out) out = &ignored;
  if (size == 0) return INCOMPLETE;
  if (*text >= 0 && !state->__opaque1) return (*out = *text) != 0;
  if (!CURRENT_UTF8) return refuse();
  const unsigned char *bytes = (const unsigned char *)text;
  /* Whole characters of two and three bytes are most of any text that is not ASCII. */
  if (!state->__opaque1 && size >= 3 && bytes[0] >= 0xc2 && (bytes[1] & 0xc0) == 0x80) {
    unsigned two = (bytes[0] & 0x1f) << 6 | (bytes[1] & 0x3f);
    if (bytes[0] < 0xe0) return *out = two, 2;
    unsigned three = two << 6 | (bytes[2] & 0x3f);
    if (bytes[0] < 0xf0 && (bytes[2] & 0xc0) == 0x80 && three >= 0x800 && !IS_SURROGATE(three)) return *out = three, 3;
  }
  return __mb_decode_utf8(out, bytes, size, state);
}
weak_alias(__mbrtowc, mbrtowc);

int mbtowc(wchar_t *restrict out, const char *restrict text, size_t size) {
  if (!text) return 0;
  size_t used = mbrtowc(out, text, size, &(mbstate_t){0});
  return used == INCOMPLETE ? refuse() : used;
}

size_t wcrtomb(char *restrict out, wchar_t code, mbstate_t *restrict state) {
  if (!out) return 1;
  return (unsigned)code < 0x80 || CURRENT_UTF8 ? __wc_encode_utf8(out, code) : refuse();
}

wint_t btowc(int byte) { return (unsigned char)byte < 0x80 ? (unsigned char)byte : WEOF; }
int wctob(wint_t code) { return code < 0x80 ? code : EOF; }

size_t mbsnrtowcs(wchar_t *restrict out, const char **restrict source, size_t size, size_t room, mbstate_t *restrict state) {
  mbstate_t scratch = state ? *state : (mbstate_t){0};
  if (!out || !state) state = &scratch;
  const char *at = *source;
  size_t count = 0;
  for (; size > 0 && (!out || count < room); count++) {
    size_t used = mbrtowc(out ? out + count : 0, at, size, state);
    if (used == INVALID) count = INVALID;
    if (used == INCOMPLETE) at += size;
    if (used == 0) at = 0;
    if (used == 0 || used >= INCOMPLETE) break;
    at += used;
    size -= used;
  }
  if (out) *source = at;
  return count;
}

size_t mbsrtowcs(wchar_t *restrict out, const char **restrict source, size_t room, mbstate_t *restrict state) {
  return mbsnrtowcs(out, source, SIZE_MAX, room, state);
}

size_t wcsrtombs(char *restrict out, const wchar_t **restrict source, size_t room, mbstate_t *restrict state) {
  return wcsnrtombs(out, source, SIZE_MAX, room, state);
}
