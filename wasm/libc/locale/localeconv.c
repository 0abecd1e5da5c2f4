#include "english.h"

#define localeconv plain_conventions
#include <src/locale/localeconv.c>
#undef localeconv

static const struct lconv dollars = {
    .decimal_point = ".", .int_curr_symbol = "USD ", .currency_symbol = "$",
    .mon_decimal_point = ".", .mon_thousands_sep = ",", .mon_grouping = "\3\3", .positive_sign = "", .negative_sign = "-",
    .int_frac_digits = 2, .frac_digits = 2,
    .p_cs_precedes = 1, .n_cs_precedes = 1, .p_sign_posn = 1, .n_sign_posn = 1,
    .int_p_cs_precedes = 1, .int_n_cs_precedes = 1, .int_p_sign_posn = 1, .int_n_sign_posn = 1,
    .int_p_sep_by_space = 1, .int_n_sep_by_space = 1,
};

struct lconv *localeconv(void) {
  static struct lconv current;
  bool grouped = is_english(CURRENT_LOCALE, LC_NUMERIC);
  current = is_english(CURRENT_LOCALE, LC_MONETARY) ? dollars : *plain_conventions();
  current.thousands_sep = grouped ? "," : "";
  current.grouping = grouped ? "\3\3" : "";
  return &current;
}
