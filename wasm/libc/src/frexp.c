/* As in glibc, infinity and NaN have the exponent 0. musl leaves it unset, and glibc's cbrt reads it. */
#include <math.h>

double frexp(double x, int *exponent) {
  *exponent = x != 0 && isfinite(x) ? ilogb(x) + 1 : 0;
  return scalbn(x, -*exponent);
}

float frexpf(float x, int *exponent) { return frexp(x, exponent); }
