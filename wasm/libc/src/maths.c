/* The public forms of some of glibc's functions. */
#include <math.h>

double __ieee754_acosh(double);
double __ieee754_gamma_r(double, int *sign);

double acosh(double x) { return __ieee754_acosh(x); }
double lgamma(double x) { return lgamma_r(x, &signgam); }

double tgamma(double x) {
  int sign;
  double size = __ieee754_gamma_r(x, &sign);
  return sign < 0 ? -size : size;
}
