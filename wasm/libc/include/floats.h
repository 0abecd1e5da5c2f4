/* Floats as integers. A long double has 113 bits here, in slow software; scripts expect the 64 of x86, so it is
 * rounded to that whenever it is read or printed. */
#ifndef HERMITSH_FLOATS_H
#define HERMITSH_FLOATS_H

#include <stdbool.h>
#include <stdint.h>

typedef unsigned __int128 uint128;

/* A finite one is worth mantissa * 2^exponent. */
struct unpacked {
  uint64_t mantissa;
  int exponent;
  bool negative, is_long;
  enum { FINITE, INFINITE, NOT_A_NUMBER } kind;
};

static inline int bit_length(uint128 value) {
  return value >> 64 ? 128 - __builtin_clzll(value >> 64) : value ? 64 - __builtin_clzll(value) : 0;
}

/* Drops the lowest `count` bits, at least one, rounding a half to even. */
static inline uint128 round_off(uint128 value, int count) {
  uint128 kept = value >> count, half = (uint128)1 << (count - 1), rest = value - (kept << count);
  return kept + (rest > half || (rest == half && kept & 1));
}

static inline struct unpacked rounded_to(int bits, uint128 mantissa, int exponent) {
  int excess = bit_length(mantissa) - bits;
  if (excess > 0) mantissa = round_off(mantissa, excess), exponent += excess;
  if (mantissa >> bits) mantissa >>= 1, exponent++;
  return (struct unpacked){mantissa, exponent};
}

static inline struct unpacked unpack_double(double value) {
  uint64_t bits = (union { double value; uint64_t bits; }){value}.bits, fraction = bits & ((1ULL << 52) - 1);
  int biased = bits >> 52 & 0x7ff;
  struct unpacked number = {fraction | (uint64_t)(biased != 0) << 52, (biased ?: 1) - 1075, bits >> 63};
  if (biased == 0x7ff) number.kind = fraction ? NOT_A_NUMBER : INFINITE;
  return number;
}

static inline struct unpacked unpack_long_double(long double value) {
  uint128 bits = (union { long double value; uint128 bits; }){value}.bits, fraction = bits << 16 >> 16;
  int biased = bits >> 112 & 0x7fff;
  struct unpacked number = biased ? rounded_to(64, fraction | (uint128)1 << 112, biased - 16495)
                                  : (struct unpacked){round_off(fraction, 49), -16445};
  number.negative = bits >> 127;
  number.is_long = true;
  if (biased == 0x7fff) number.kind = fraction ? NOT_A_NUMBER : INFINITE;
  return number;
}

/* For a finite number. */
static inline long double pack_long_double(struct unpacked number) {
  uint128 bits = 0;
  if (number.mantissa) {
    int shift = 113 - bit_length(number.mantissa), biased = number.exponent - shift + 16495;
    if (biased < 1) shift += biased - 1, biased = 1;
    bits = ((uint128)(biased - 1) << 112) + ((uint128)number.mantissa << shift);
  }
  return (union { uint128 bits; long double value; }){bits | (uint128)number.negative << 127}.value;
}

#endif
