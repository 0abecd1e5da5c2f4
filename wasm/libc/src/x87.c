/* Programs' long double arithmetic, rounded to x86's 64 bits. The link step points their calls here; musl's own
 * mathematics keeps all 113. */
#include "floats.h"

static long double narrowed(long double value) {
  struct unpacked number = unpack_long_double(value);
  return number.kind == FINITE ? pack_long_double(number) : value;
}

long double __addxf3(long double a, long double b) { return narrowed(narrowed(a) + narrowed(b)); }
long double __subxf3(long double a, long double b) { return narrowed(narrowed(a) - narrowed(b)); }
long double __mulxf3(long double a, long double b) { return narrowed(narrowed(a) * narrowed(b)); }
long double __divxf3(long double a, long double b) { return narrowed(narrowed(a) / narrowed(b)); }
