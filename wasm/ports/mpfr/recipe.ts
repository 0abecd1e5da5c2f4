import { archiveOf, type Recipe } from '../../driver/recipe.ts';
import gmp from '../gmp/recipe.ts';

/** What `configure` finds. It would take longer than the build itself. */
const HAVE = `ALLOCA_H DOUBLE_IEEE_LITTLE_ENDIAN INTMAX_T INTTYPES_H LDOUBLE_IEEE_QUAD_LITTLE LITTLE_ENDIAN LOCALE_H
  LONG_LONG STDARG STDINT_H STRUCT_LCONV_DECIMAL_POINT STRUCT_LCONV_THOUSANDS_SEP VA_COPY WCHAR_H`;

/** Only the files that gawk uses. */
const SOURCES = `abort_prec_max add add1 add1sp add_ui agm atan atan2 cache clear clears cmp cmp2 cmp_d cmp_si cmp_ui
  cmpabs comparisons const_log2 const_pi constant cos div div_2si div_2ui div_ui exceptions exp exp10 exp2 exp3 exp_2
  extract fits_intmax fits_slong fits_uintmax fits_ulong frac get_d get_si get_sj get_str get_ui get_uj get_z
  get_z_2exp gmp_op init init2 inp_str isinteger isnum isqrt log log2 min_prec mp_clz_tab mpfr-gmp mpn_exp mul mul_2si mul_2ui mul_ui
  mulders nbits_ulong neg next odd_p out_str pool pow pow_z powerof2 printf rem1 rint round_near_x round_p round_prec scale2
  set set_d set_dfl_prec set_f set_prec set_q set_rnd set_si_2exp set_sj set_str set_ui_2exp set_uj set_z set_z_2exp setmax
  setmin sgn si_op sin sin_cos sqr sqrt strtofr sub sub1 sub1sp sub_ui subnormal swap ubf ui_div ui_pow ui_sub
  urandomb vasprintf version`;

export default {
  name: 'mpfr',
  source: { debian: 'mpfr4', version: '4.2.0' },
  libraries: [gmp],
  cflags: [
    '-Oz',
    '-Isrc',
    '-DMPFR_HAVE_INTMAX_MAX',
    ...HAVE.split(/\s+/).map((name: string): string => `-DHAVE_${name}`),
  ],
  build: ['cp src/mparam_h.in src/mparam.h', archiveOf('libmpfr.a', { src: SOURCES })],
  provides: { headers: ['src'], archives: ['.'] },
} satisfies Recipe;
