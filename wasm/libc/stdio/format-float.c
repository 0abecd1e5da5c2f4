/* %e, %f, %g and %a, exactly, with integers alone. */
#include "format.h"

#define BILLION 1000000000
#define MOST_BITS 16448  /* on either side of a long double's point */

/* 0.DIGITS * 10^point, where the first digit is not zero. */
struct decimal {
  char *digits;
  int count, point;
  char space[MOST_BITS + 64];
};

static void put_nine(char *out, uint32_t value) {
  for (int i = 8; i >= 0; i--, value /= 10) out[i] = '0' + value % 10;
}

/* Stores value * 2^shift, lowest limb first. */
static void to_limbs(uint32_t *limbs, uint64_t value, int shift) {
  uint128 shifted = (uint128)value << shift % 32;
  memset(limbs, 0, shift / 32 * sizeof *limbs);
  for (int i = 0; i < 3; i++) limbs[shift / 32 + i] = shifted >> 32 * i;
}

static char *large_whole(char *end, uint64_t mantissa, int exponent) {
  uint32_t limbs[MOST_BITS / 32 + 3];
  to_limbs(limbs, mantissa, exponent);
  for (int size = exponent / 32 + 3; size > 0;) {
    uint64_t rest = 0;
    for (int i = size - 1; i >= 0; i--) rest = rest << 32 | limbs[i], limbs[i] = rest / BILLION, rest %= BILLION;
    put_nine(end -= 9, rest);
    while (size > 0 && !limbs[size - 1]) size--;
  }
  while (*end == '0') end++;
  return end;
}

/* Adds the digits of fraction / 2^bits until there are more than are wanted. True if the rest is not zero. */
static bool add_fraction(struct decimal *out, uint64_t fraction, int bits, int64_t wanted, bool after_point) {
  uint32_t limbs[MOST_BITS / 32 + 3];
  int size = (bits + 31) / 32, low = 0;
  to_limbs(limbs, fraction, size * 32 - bits);
  if (size > 3) memset(limbs + 3, 0, (size - 3) * sizeof *limbs);
  for (;;) {
    while (low < size && !limbs[low]) low++;
    if (low == size || out->count - (after_point ? out->point : 0) > wanted) return low < size;
    uint64_t carry = 0;
    for (int i = low; i < size; i++) carry += (uint64_t)limbs[i] * BILLION, limbs[i] = carry, carry >>= 32;
    put_nine(out->digits + out->count, carry);
    if (out->count) out->count += 9;
    else if (!carry) out->point -= 9;
    else for (out->count = 9; *out->digits == '0'; out->digits++) out->count--, out->point--;
  }
}

/* Rounds to `wanted` digits, counted from the point or from the first. Leaves no trailing zeros. */
static void expand(struct decimal *out, uint64_t mantissa, int exponent, int64_t wanted, bool after_point) {
  bool large = exponent > __builtin_clzll(mantissa | 1), inexact = false;
  char *end = out->space + (large ? sizeof out->space : 20);
  if (!mantissa) exponent = 0, large = false;
  uint64_t whole = large || exponent <= -64 ? 0 : exponent < 0 ? mantissa >> -exponent : mantissa << exponent;
  out->digits = large ? large_whole(end, mantissa, exponent) : __format_decimal(end, whole);
  out->count = out->point = end - out->digits;
  if (exponent < 0) inexact = add_fraction(out, whole ? mantissa - (whole << -exponent) : mantissa, -exponent, wanted, after_point);

  int64_t keep = wanted + (after_point ? out->point : 0);
  if (keep < 0) {
    out->count = 0;
  } else if (keep < out->count) {
    for (int i = keep + 1; i < out->count; i++) inexact |= out->digits[i] != '0';
    bool odd = keep > 0 && out->digits[keep - 1] & 1;
    bool up = out->digits[keep] > '5' || (out->digits[keep] == '5' && (inexact || odd));
    for (out->count = keep; up && out->count > 0 && out->digits[out->count - 1] == '9';) out->count--;
    if (up && out->count > 0) out->digits[out->count - 1]++;
    else if (up) *out->digits = '1', out->count = 1, out->point++;
  }
  while (out->count > 0 && out->digits[out->count - 1] == '0') out->count--;
  if (out->count == 0) out->point = 1;
}

/* Writes `count` digits from the one at `from`, with zeros wherever there are none. */
static void emit_digits(struct sink *sink, const struct decimal *number, int from, int64_t count) {
  int64_t before = from >= 0 ? 0 : -from < count ? -from : count;
  int64_t held = number->count - (from + before);
  held = held < 0 ? 0 : held < count - before ? held : count - before;
  __format_repeat(sink, '0', before);
  emit(sink, number->digits + from + before, held);
  __format_repeat(sink, '0', count - before - held);
}

static char *exponent_text(char *end, char letter, int exponent, int least_digits) {
  char *at = __format_decimal(end, exponent < 0 ? -exponent : exponent);
  while (end - at < least_digits) *--at = '0';
  *--at = exponent < 0 ? '-' : '+';
  *--at = letter;
  return at;
}

static void format_decimal(struct sink *sink, struct conversion how, struct unpacked value) {
  struct decimal number;
  char style = how.letter | 32, suffix[8], *end = suffix + sizeof suffix, *exponent = end;
  int64_t places = how.precision < 0 ? 6 : how.precision;
  if (style == 'g' && places > 0) places--;
  expand(&number, value.mantissa, value.exponent, places + (style != 'f'), style == 'f');

  bool scientific = style == 'e' || (style == 'g' && (number.point < -3 || number.point > places + 1));
  int point = scientific ? 1 : number.point, whole = point > 0 ? point : 1;
  if (style == 'g') places = how.flags & ALTERNATE ? places + 1 - point : number.count > point ? number.count - point : 0;
  if (scientific) exponent = exponent_text(end, 'E' | (how.letter & 32), number.point - 1, 2);
  bool dotted = places > 0 || how.flags & ALTERNATE;
  int commas = how.flags & GROUPED ? (whole - 1) / 3 : 0;

  int64_t after = __format_open(sink, &how, sign_of(value.negative, how.flags), whole + commas + dotted + places + (end - exponent));
  emit_digits(sink, &number, point - whole, whole - 3 * commas);
  for (; commas > 0; commas--) emit(sink, ",", 1), emit_digits(sink, &number, point - 3 * commas, 3);
  emit(sink, ".", dotted);
  emit_digits(sink, &number, point, places);
  emit(sink, exponent, end - exponent);
  __format_repeat(sink, ' ', after);
}

/* As on x86, a long double's first digit holds four bits, and a double's one. */
static void format_hexadecimal(struct sink *sink, struct conversion how, struct unpacked value) {
  int lower = how.letter & 32, places = value.is_long ? 15 : 13;
  int power = value.mantissa ? value.exponent + 4 * places : 0;
  uint128 bits = value.mantissa;
  if (how.precision >= 0 && how.precision < places) bits = round_off(bits, 4 * (places - how.precision)), places = how.precision;
  if (bits >> 4 * places > 15) bits >>= 4, power += 4;
  while (how.precision < 0 && places > 0 && !(bits & 15)) bits >>= 4, places--;

  char prefix[4], digits[16], suffix[8], *end = suffix + sizeof suffix;
  char *exponent = exponent_text(end, 'P' | lower, power, 1);
  strcpy(stpcpy(prefix, sign_of(value.negative, how.flags)), lower ? "0x" : "0X");
  for (int i = places; i >= 0; i--, bits >>= 4) digits[i] = "0123456789ABCDEF"[bits & 15] | lower;
  int64_t zeros = how.precision > places ? how.precision - places : 0;
  bool dotted = places + zeros > 0 || how.flags & ALTERNATE;

  int64_t after = __format_open(sink, &how, prefix, 1 + dotted + places + zeros + (end - exponent));
  emit(sink, digits, 1);
  emit(sink, ".", dotted);
  emit(sink, digits + 1, places);
  __format_repeat(sink, '0', zeros);
  emit(sink, exponent, end - exponent);
  __format_repeat(sink, ' ', after);
}

void __format_float(struct sink *sink, struct conversion how, struct unpacked number) {
  if (number.kind == FINITE && (how.letter | 32) == 'a') return format_hexadecimal(sink, how, number);
  if (number.kind == FINITE) return format_decimal(sink, how, number);
  how.flags &= ~ZEROS;
  int64_t after = __format_open(sink, &how, sign_of(number.negative, how.flags), 3);
  emit(sink, number.kind == INFINITE ? (how.letter & 32 ? "inf" : "INF") : how.letter & 32 ? "nan" : "NAN", 3);
  __format_repeat(sink, ' ', after);
}
