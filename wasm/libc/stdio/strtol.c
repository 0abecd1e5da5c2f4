/* Unlike musl's, these leave errno alone when there is no number, which programs' messages show. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

static inline unsigned digit_of(char byte) { return isdigit(byte) ? byte - '0' : isalpha(byte) ? (byte | 32) - 'a' + 10 : 36; }

static uint64_t strtol_within(const char *text, char **end, int base, uint64_t largest, bool is_signed) {
  if (base < 0 || base == 1 || base > 36) return errno = EINVAL, 0;
  const char *at = text;
  while (isspace(*at)) at++;
  bool negative = *at == '-', overflow = false;
  if (*at == '-' || *at == '+') at++;
  if ((base == 0 || base == 16) && at[0] == '0' && (at[1] | 32) == 'x' && digit_of(at[2]) < 16) at += 2, base = 16;
  if (base == 0) base = *at == '0' ? 8 : 10;

  const char *first = at;
  uint64_t value = 0;
  for (unsigned digit; (digit = digit_of(*at)) < base; at++) {
    if (value >> 58) overflow |= value > (UINT64_MAX - digit) / base;
    value = value * base + digit;
  }
  if (end) *end = (char *)(at == first ? text : at);
  uint64_t limit = largest + (is_signed && negative);
  if (overflow || value > limit) return errno = ERANGE, limit;
  return negative ? -value : value;
}

#define DEFINE(type, name, largest, is_signed)                           \
  weak type name(const char *restrict text, char **restrict end, int base) { \
    return strtol_within(text, end, base, largest, is_signed);           \
  }
DEFINE(long, strtol, LONG_MAX, true)
DEFINE(long long, strtoll, LLONG_MAX, true)
DEFINE(intmax_t, strtoimax, INTMAX_MAX, true)
DEFINE(unsigned long, strtoul, ULONG_MAX, false)
DEFINE(unsigned long long, strtoull, ULLONG_MAX, false)
DEFINE(uintmax_t, strtoumax, UINTMAX_MAX, false)
