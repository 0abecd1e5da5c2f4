/* printf with glibc's output. musl's reads every format twice, and turns every double into a slow long double. */
#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <wchar.h>
#include "english.h"
#include "format.h"

enum length { PLAIN, BYTE, SHORT, LONG, LONG_LONG };
enum type { NOTHING, WORD, DOUBLE_WORD, FLOAT, LONG_FLOAT };

union value {
  uint64_t integer;
  double real;
  long double long_real;
};

/* Each of the three sources is an argument's number, NEXT or NONE. */
enum { NONE = -1, NEXT = 0 };
struct directive {
  struct conversion how;
  enum length length;
  int value_from, width_from, precision_from;
};

void __format_repeat(struct sink *sink, char byte, int64_t count) {
  char block[64];
  if (count > 0) memset(block, byte, sizeof block);
  for (; count > 0 && !sink->failed; count -= sizeof block) emit(sink, block, count < sizeof block ? count : sizeof block);
}

int64_t __format_open(struct sink *sink, const struct conversion *how, const char *prefix, int64_t size) {
  size_t prefix_size = *prefix ? strlen(prefix) : 0;
  int64_t padding = how->width - size - prefix_size;
  if (padding > 0 && !(how->flags & (LEFT | ZEROS))) __format_repeat(sink, ' ', padding);
  emit(sink, prefix, prefix_size);
  if (padding > 0 && (how->flags & (LEFT | ZEROS)) == ZEROS) __format_repeat(sink, '0', padding);
  return how->flags & LEFT ? padding : 0;
}

char *__format_decimal(char *end, uint64_t value) {
  for (; value > UINT32_MAX; value /= 10) *--end = '0' + value % 10;
  for (uint32_t rest = value; rest; rest /= 10) *--end = '0' + rest % 10;
  return end;
}

static void format_text(struct sink *sink, struct conversion how, const char *text, size_t size) {
  how.flags &= ~ZEROS;
  int64_t after = how.width ? __format_open(sink, &how, "", size) : 0;
  emit(sink, text, size);
  if (after > 0) __format_repeat(sink, ' ', after);
}

static void format_wide(struct sink *sink, struct conversion how, const wchar_t *text) {
  size_t size = wcstombs(0, text, 0);
  if (size != (size_t)-1 && how.precision >= 0 && size > how.precision) size = how.precision;
  char *bytes = size == (size_t)-1 ? 0 : malloc(size + 1);
  if (bytes) format_text(sink, how, bytes, wcstombs(bytes, text, size));
  else sink->failed = true;
  free(bytes);
}

/* Puts a comma between each three digits, and returns their new start. */
static char *group_digits(char *start, char *end) {
  char *grouped = start - (end - start - 1) / 3;
  for (char *out = grouped; out < start;) {
    *out++ = *start++;
    if ((end - start) % 3 == 0) *out++ = ',';
  }
  return grouped;
}

static void format_integer(struct sink *sink, struct conversion how, enum length length, uint64_t value) {
  char digits[64], *end = digits + sizeof digits, *at = end;
  const char *prefix = "";
  int unused_bits = length == LONG_LONG ? 0 : length == BYTE ? 56 : length == SHORT ? 48 : 32;
  if (how.letter == 'd' || how.letter == 'i') {
    int64_t signed_value = (int64_t)(value << unused_bits) >> unused_bits;
    prefix = sign_of(signed_value < 0, how.flags);
    value = signed_value < 0 ? -(uint64_t)signed_value : signed_value;
  } else {
    value = value << unused_bits >> unused_bits;
  }
  int shift = (how.letter | 32) == 'x' ? 4 : how.letter == 'o' ? 3 : 0;
  if (shift == 4 && value && how.flags & ALTERNATE) prefix = how.letter == 'x' ? "0x" : "0X";
  if (!shift) at = __format_decimal(end, value);
  for (; shift && value; value >>= shift) *--at = "0123456789ABCDEF"[value & ((1 << shift) - 1)] | (how.letter & 32);
  if (how.flags & GROUPED) at = group_digits(at, end);

  if (how.precision >= 0) how.flags &= ~ZEROS;
  int zeros = (how.precision < 0 ? 1 : how.precision) - (end - at);
  if (zeros <= 0) zeros = shift == 3 && how.flags & ALTERNATE;
  int64_t after = how.width || *prefix ? __format_open(sink, &how, prefix, (int64_t)zeros + (end - at)) : 0;
  if (zeros) __format_repeat(sink, '0', zeros);
  emit(sink, at, end - at);
  if (after > 0) __format_repeat(sink, ' ', after);
}

/* Too large a number reads as INT_MAX, and makes the output too long. */
static inline int read_number(const char **at) {
  int64_t number = 0;
  for (; isdigit(**at); ++*at)
    if ((number = number * 10 + (**at - '0')) > INT_MAX) number = INT_MAX;
  return number;
}

static inline int read_source(const char **at) {
  const char *after = *at;
  int number = read_number(&after);
  if (number == 0 || *after != '$') return NEXT;
  *at = after + 1;
  return number;
}

/* Reads what follows a percent sign. No locale here has digits of its own, so the I flag changes nothing. */
static const char *read_directive(const char *at, struct directive *out) {
  *out = (struct directive){.how.precision = -1, .value_from = read_source(&at), .width_from = NONE, .precision_from = NONE};
  for (;; at++) {
    if (*at == '-') out->how.flags |= LEFT;
    else if (*at == '0') out->how.flags |= ZEROS;
    else if (*at == '+') out->how.flags |= PLUS;
    else if (*at == ' ') out->how.flags |= SPACE;
    else if (*at == '#') out->how.flags |= ALTERNATE;
    else if (*at == '\'') out->how.flags |= is_english(CURRENT_LOCALE, LC_NUMERIC) ? GROUPED : 0;
    else if (*at != 'I') break;
  }
  if (*at == '*') at++, out->width_from = read_source(&at);
  else out->how.width = read_number(&at);
  if (*at == '.' && *++at == '*') at++, out->precision_from = read_source(&at);
  else if (at[-1] == '.') out->how.precision = read_number(&at);
  switch (*at++) {
    case 'h': out->length = *at == 'h' ? at++, BYTE : SHORT; break;
    case 'l': out->length = *at == 'l' ? at++, LONG_LONG : LONG; break;
    case 'j': case 'q': case 'L': out->length = LONG_LONG; break;
    case 'z': case 'Z': case 't': break;
    default: at--;
  }
  out->how.letter = *at;
  return *at ? at + 1 : at;
}

static inline enum type type_of(const struct directive *directive) {
  switch (directive->how.letter) {
    case 'd': case 'i': case 'o': case 'u': case 'x': case 'X':
      return directive->length == LONG_LONG ? DOUBLE_WORD : WORD;
    case 'a': case 'A': case 'e': case 'E': case 'f': case 'F': case 'g': case 'G':
      return directive->length == LONG_LONG ? LONG_FLOAT : FLOAT;
    case 'c': case 'C': case 's': case 'S': case 'p': case 'n': return WORD;
    default: return NOTHING;
  }
}

static inline void take(va_list *list, enum type type, union value *out) {
  if (type == WORD) out->integer = va_arg(*list, unsigned);
  else if (type == DOUBLE_WORD) out->integer = va_arg(*list, uint64_t);
  else if (type == FLOAT) out->real = va_arg(*list, double);
  else if (type == LONG_FLOAT) out->long_real = va_arg(*list, long double);
}

/* Finds argument `wanted` by stepping over the earlier ones, whose types the whole format gives. */
static __attribute__((noinline)) void take_numbered(const char *format, va_list list, int wanted, union value *out) {
  for (int number = 1; number <= wanted; number++) {
    enum type type = WORD;
    for (const char *at = format; (at = strchr(at, '%'));) {
      struct directive directive;
      at = read_directive(at + 1, &directive);
      if (directive.value_from == number) type = type_of(&directive);
    }
    take(&list, type, out);
  }
}

static void store_count(void *place, enum length length, uint64_t count) {
  memcpy(place, &count, length == BYTE ? 1 : length == SHORT ? 2 : length == LONG_LONG ? 8 : 4);
}

static void convert(struct sink *sink, struct conversion how, enum length length, const union value *value) {
  const char *pointer = (const char *)(uintptr_t)value->integer;
  if (length == LONG && (how.letter == 'c' || how.letter == 's')) how.letter ^= 32;
  switch (how.letter) {
    case 'm': pointer = strerror(errno); /* falls through */
    case 's': case 'S':
      if (!pointer) return format_text(sink, how, "(null)", (unsigned)how.precision < 6 ? 0 : 6);
      if (how.letter == 'S') return format_wide(sink, how, (const wchar_t *)pointer);
      return format_text(sink, how, pointer, how.precision < 0 ? strlen(pointer) : strnlen(pointer, how.precision));
    case 'c': return format_text(sink, how, &(char){value->integer}, 1);
    case 'C': return how.precision = -1, format_wide(sink, how, (wchar_t[]){value->integer, 0});
    case 'n': return store_count((void *)pointer, length, sink->total);
    case 'p':
      if (!pointer) return format_text(sink, how, "(nil)", 5);
      how.letter = 'x', how.flags |= ALTERNATE; /* falls through */
    default: return format_integer(sink, how, length, value->integer);
  }
}

static int format_all(struct sink *sink, const char *format, va_list all) {
  va_list rest;
  va_copy(rest, all);
  for (const char *at = format; *at && !sink->failed;) {
    const char *percent = *at == '%' ? at : strchrnul(at, '%');
    emit(sink, at, percent - at);
    if (!*percent) break;

    struct directive next;
    union value value = {0};
    at = read_directive(percent + 1, &next);
    enum type type = type_of(&next);
#define FETCH(from, type) ((from) == NEXT ? take(&rest, type, &value) : take_numbered(format, all, from, &value))
    if (next.width_from != NONE) FETCH(next.width_from, WORD), next.how.width = value.integer;
    if (next.precision_from != NONE) FETCH(next.precision_from, WORD), next.how.precision = value.integer;
    if (next.how.width < 0) next.how.flags |= LEFT, next.how.width = next.how.width == INT_MIN ? INT_MAX : -next.how.width;
    if (next.how.width == INT_MAX) return errno = EOVERFLOW, -1;
    FETCH(next.value_from, type);

    if (type == FLOAT) __format_float(sink, next.how, unpack_double(value.real));
    else if (type == LONG_FLOAT) __format_float(sink, next.how, unpack_long_double(value.long_real));
    else if (type != NOTHING || next.how.letter == 'm') convert(sink, next.how, next.length, &value);
    else if (next.how.letter) emit(sink, percent, next.how.letter == '%' ? 1 : at - percent);
    else return errno = EINVAL, -1;
  }
  va_end(rest);
  if (sink->total > INT_MAX) return errno = EOVERFLOW, -1;
  return sink->failed ? -1 : sink->total;
}

/* An unbuffered stream still gets each message in one write. */
static __attribute__((noinline)) int format_unbuffered(FILE *file, const char *format, va_list list) {
  unsigned char buffer[BUFSIZ], *usual = file->buf;
  file->buf = buffer, file->buf_size = sizeof buffer;
  file->wpos = file->wbase = file->wend = 0;
  int total = format_all(&(struct sink){file}, format, list);
  if (fflush(file)) total = -1;
  file->buf = usual, file->buf_size = 0;
  return total;
}

int vfprintf(FILE *restrict file, const char *restrict format, va_list list) {
  FLOCK(file);
  int total = file->buf_size ? format_all(&(struct sink){file}, format, list) : format_unbuffered(file, format, list);
  FUNLOCK(file);
  return total;
}

weak int vsnprintf(char *restrict out, size_t room, const char *restrict format, va_list list) {
  size_t addressable = ~(uintptr_t)out;
  struct sink sink = {.at = out, .end = out + (room == 0 ? 0 : room > addressable ? addressable : room - 1)};
  int total = format_all(&sink, format, list);
  if (room > 0) *sink.at = 0;
  return total;
}
