import { archiveOf, type Recipe } from '../../driver/recipe.ts';

const VERSION = '6.2.1';
/** What `configure` finds. It would take longer than the build itself. */
const HAVE =
  `ALLOCA ALLOCA_H DECL_FGETC DECL_FSCANF DECL_UNGETC DECL_VFPRINTF DOUBLE_IEEE_LITTLE_ENDIAN FLOAT_H INTMAX_T
  INTTYPES_H LANGINFO_H LIMB_LITTLE_ENDIAN LOCALECONV LOCALE_H LONG_DOUBLE LONG_LONG MEMSET NL_LANGINFO PTRDIFF_T RAISE
  STDINT_H STRCHR STRNLEN SYS_TYPES_H UNISTD_H VSNPRINTF`.replace(/\w+/g, 'HAVE_$&');
const SETTINGS = `s/@GMP_LIMB_BITS@/64/; s/@DEFN_LONG_LONG_LIMB@/#define _LONG_LONG_LIMB 1/; s/@[A-Z_]*@/0/`;

/** Only the files that gawk and MPFR use. */
const SOURCES = {
  '.': `assert errno extract-dbl invalid memory mp_bpl mp_clz_tab mp_dv_tab mp_get_fns mp_minv_tab
    mp_set_fns tal-reent version`,
  mpf: `get_str set_si set_ui`,
  'mpn/generic': `add add_1 add_n addmul_1 bdiv_dbm1c bdiv_q bdiv_q_1 binvert cmp com compute_powtab copyd copyi dcpi1_bdiv_q
    dcpi1_bdiv_qr dcpi1_div_q dcpi1_div_qr dcpi1_divappr_q div_q div_qr_2n_pi1 dive_1 divexact divis divrem divrem_1
    divrem_2 gcd_subdiv_step gcdext gcdext_1 gcdext_lehmer get_d get_str hgcd hgcd2 hgcd_appr hgcd_matrix hgcd_reduce
    hgcd_step invertappr lshift lshiftc matrix22_mul matrix22_mul1_inverse_vector mod_1 mod_34lsub1 mode1o mu_bdiv_q
    mu_bdiv_qr mu_div_q mu_div_qr mu_divappr_q mul mul_1 mul_basecase mul_fft mul_n mullo_basecase mullo_n
    mulmod_bnm1 nussbaumer_mul perfsqr popham powlo powm pre_divrem_1 redc_1 redc_n rshift sbpi1_bdiv_q sbpi1_bdiv_qr
    sbpi1_div_q sbpi1_div_qr sbpi1_divappr_q scan1 set_str sqr sqr_basecase sqrlo sqrlo_basecase sqrmod_bnm1 sqrtrem
    sub sub_1 sub_n submul_1 tdiv_qr toom22_mul toom2_sqr toom32_mul toom33_mul toom3_sqr toom42_mul toom43_mul
    toom44_mul toom53_mul toom63_mul toom6_sqr toom6h_mul toom8_sqr toom8h_mul toom_couple_handling
    toom_eval_dgr3_pm1 toom_eval_dgr3_pm2 toom_eval_pm1 toom_eval_pm2 toom_eval_pm2exp toom_eval_pm2rexp
    toom_interpolate_12pts toom_interpolate_16pts toom_interpolate_5pts toom_interpolate_6pts toom_interpolate_7pts
    toom_interpolate_8pts`,
  mpn: `mp_bases`,
  mpq: `get_str set_si set_ui`,
  mpz: `add add_ui and aorsmul aorsmul_i cfdiv_q_2exp clear clrbit cmp cmp_si cmp_ui cmpabs cmpabs_ui com
    divexact divis export fdiv_q fdiv_q_ui fits_slong fits_ulong gcdext get_d get_si get_str init init2 inp_raw invert ior iset mod mul
    mul_2exp mul_si mul_ui n_pow_ui neg out_raw perfsqr pow_ui powm powm_ui realloc realloc2 scan1 set set_d set_si set_str set_ui setbit
    sizeinbase sqrt sub sub_ui swap tdiv_q tdiv_q_2exp tdiv_qr tdiv_r tdiv_r_2exp tstbit ui_pow_ui urandomb xor`,
  printf: `asprintf asprntffuns doprnt doprntf doprnti vasprintf`,
  rand: `randmt randmts randsd`,
};

export default {
  name: 'gmp',
  source: { debian: 'gmp', version: VERSION },
  cflags: ['-Os', '-I.', '-Impn', '-D__GMP_WITHIN_GMP', '-DOPERATION_popcount'],
  build: [
    `sed '${SETTINGS}' gmp-h.in >gmp.h; cp mpn/generic/gmp-mparam.h .
    printf '#define %s 1\\n' ${HAVE.replace(/\s+/g, ' ')} WANT_TMP_ALLOCA WANT_FFT >config.h
    printf '#define %s\\n' 'VERSION "${VERSION}"' 'SIZEOF_MP_LIMB_T 8' 'SIZEOF_UNSIGNED_LONG 4' 'SIZEOF_UNSIGNED 4' >>config.h`,
    `for name in bases fac fib psqr; do $CC_FOR_BUILD gen-$name.c -o gen-$name -lm; done
    ./gen-bases header 64 0 >mp_bases.h; ./gen-bases table 64 0 >mpn/mp_bases.c
    ./gen-fib header 64 0 >fib_table.h
    ./gen-fac 64 0 >fac_table.h
    ./gen-psqr 64 0 >mpn/perfsqr.h`,
    archiveOf('libgmp.a', SOURCES),
  ],
  provides: { headers: ['.'], archives: ['.'] },
} satisfies Recipe;
