/* Short decimal numbers are converted exactly with integers. The rest go to musl, which uses long double throughout. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include "floats.h"
#include "floatscan.h"
#include "shgetc.h"

#define MOST_DIGITS 19    /* fit 64 bits */
#define LARGEST_POWER 27  /* of five that does */

struct decimal {
  uint64_t digits;
  int power;
  bool negative;
};

static bool strtod_short(const char *at, char **end, struct decimal *out) {
  uint64_t digits = 0;
  int power = 0, count = 0;
  while (isspace(*at)) at++;
  bool negative = *at == '-';
  if (*at == '-' || *at == '+') at++;
  if (!isdigit(at[*at == '.']) || (at[0] == '0' && (at[1] | 32) == 'x')) return false;
  for (; isdigit(*at); at++) count += (digits = digits * 10 + (*at - '0')) || count;
  if (*at == '.')
    for (at++; isdigit(*at); at++, power--) count += (digits = digits * 10 + (*at - '0')) || count;
  if ((*at | 32) == 'e' && isdigit(at[1 + (at[1] == '-' || at[1] == '+')])) {
    int sign = *++at == '-' ? -1 : 1, stated = 0;
    for (at += !isdigit(*at); isdigit(*at); at++)
      if ((stated = stated * 10 + (*at - '0')) > 9999) return false;
    power += sign * stated;
  }
  if (count > MOST_DIGITS || power > LARGEST_POWER || power < -LARGEST_POWER) return false;
  if (end) *end = (char *)at;
  *out = (struct decimal){digits, power, negative};
  return true;
}

static struct unpacked strtod_exact(struct decimal number, int bits) {
  uint64_t five_power = 1;
  for (int i = abs(number.power); i > 0; i--) five_power *= 5;
  uint128 scaled = (uint128)number.digits * five_power;
  int exponent = number.power;
  if (number.power < 0 && number.digits) {
    /* The quotient has more bits than are kept, and one more says whether anything was left over. */
    int shift = 65 + bit_length(five_power) - bit_length(number.digits);
    uint128 dividend = (uint128)number.digits << shift, quotient = dividend / five_power;
    scaled = quotient << 1 | (quotient * five_power != dividend);
    exponent -= shift + 1;
  }
  struct unpacked result = rounded_to(bits, scaled, exponent);
  result.negative = number.negative;
  return result;
}

enum precision { SINGLE, DOUBLE, LONG };

static long double strtod_general(const char *text, char **end, enum precision precision) {
  FILE source;
  sh_fromstring(&source, text);
  shlim(&source, 0);
  long double value = __floatscan(&source, precision, 1);
  if (end) *end = (char *)text + shcnt(&source);
  return value;
}

/* musl sets EINVAL when there is no number; glibc sets only ERANGE. */
static long double strtod_slow(const char *text, char **end, enum precision precision) {
  int error = errno;
  long double value = strtod_general(text, end, precision);
  if (errno == EINVAL) errno = error;
  return value;
}

/* As glibc does, reports a result that is too large, or so small that it lost digits. musl misses some. */
static double strtod_checked(const char *text, char **end) {
  double value = strtod_slow(text, end, DOUBLE);
  if (isnormal(value) || isnan(value)) return value;
  int error = errno;
  errno = value == strtod_slow(text, 0, LONG) ? error : ERANGE;
  return value;
}

weak float strtof(const char *restrict text, char **restrict end) { return strtod_slow(text, end, SINGLE); }

weak double strtod(const char *restrict text, char **restrict end) {
  static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  struct decimal number;
  if (!strtod_short(text, end, &number)) return strtod_checked(text, end);
  double value;
  if (number.digits < 1ULL << 53 && number.power >= -22 && number.power <= 22) {
    /* Both operands are exact, so the one operation rounds correctly. */
    value = (int64_t)number.digits;
    value = number.power < 0 ? value / tens[-number.power] : value * tens[number.power];
  } else {
    struct unpacked exact = strtod_exact(number, 53);
    value = __builtin_ldexp((int64_t)exact.mantissa, exact.exponent);
  }
  return number.negative ? -value : value;
}

weak long double strtold(const char *restrict text, char **restrict end) {
  struct decimal number;
  if (strtod_short(text, end, &number)) return pack_long_double(strtod_exact(number, 64));
  long double value = strtod_slow(text, end, LONG);
  struct unpacked narrowed = unpack_long_double(value);
  return narrowed.kind == FINITE ? pack_long_double(narrowed) : value;
}
