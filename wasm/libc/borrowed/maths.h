/* Comes before each of glibc's files of mathematics, and gives their functions the public names. */
#include <endian.h>
#include <math.h>
#include "libc-config.h"

#define __FLOAT_WORD_ORDER __LITTLE_ENDIAN
#define LITTLE_ENDI 1
#define HIGH_HALF 1
#define LOW_HALF 0
#define __glibc_has_builtin(name) 0
#define strong_alias(name, other)

/* These stand for whole headers: there is one name for each function, and wasm has no rounding modes or exceptions. */
#define _BITS_FLOATN_H
#define _LIBM_ALIAS_DOUBLE_H
#define libm_alias_double(name, other)
#define _LIBM_ALIAS_FINITE_H
#define libm_alias_finite(name, other)
#define _FENV_PRIVATE_H
#define SET_RESTORE_ROUND(mode)
#define SET_RESTORE_ROUND_53BIT(mode)
#define libc_feholdsetround_53bit(saved, mode)
#define libc_feupdateenv_53bit(saved)
#define _MATH_BARRIERS_H
#define math_opt_barrier(value) (value)
#define math_force_eval(value) ((void)(value))
#define _MATH_UNDERFLOW_H
#define math_check_force_underflow(value)
#define math_check_force_underflow_nonneg(value)

#define fabs __builtin_fabs
#define floor __builtin_floor
#define sqrt __builtin_sqrt

#define __atan atan
#define __cbrt cbrt
#define __cos cos
#define __erf erf
#define __erfc erfc
#define __hypot hypot
#define __log1p log1p
#define __sin sin
#define __sincos sincos
#define __tan tan
#define __tanh tanh
#define __ieee754_acos acos
#define __ieee754_asin asin
#define __ieee754_atan2 atan2
#define __ieee754_cosh cosh
#define __ieee754_exp10 exp10
#define __ieee754_j0 j0
#define __ieee754_j1 j1
#define __ieee754_jn jn
#define __ieee754_lgamma_r lgamma_r
#define __ieee754_log10 log10
#define __ieee754_sinh sinh
#define __ieee754_y0 y0
#define __ieee754_y1 y1
#define __ieee754_yn yn

/* musl's give the same results. */
#define __expm1 expm1
#define __frexp frexp
#define __ldexp ldexp
#define __scalbn scalbn
#define __ieee754_exp exp
#define __ieee754_exp2 exp2
#define __ieee754_log log
#define __ieee754_pow pow
