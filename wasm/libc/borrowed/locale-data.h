/* Stands in for glibc's localeinfo.h, so that its collating code reads our tables. */
#define _LOCALEINFO_H
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>
#include "collation.h"
#include "libc-config.h"

enum { sort_forward = 1, sort_backward = 2, sort_position = 4 };
#define LOCFILE_ALIGN 4
#define LOCFILE_ALIGNED_P(size) ((size) % LOCFILE_ALIGN == 0)
#define _NL_ITEM_INDEX(item) (item)
#define _NL_CURRENT(category, item) FROM_##category(item)
#define FROM_LC_COLLATE(item) __collation_table(item)
#define FROM_LC_CTYPE(item) (MB_CUR_MAX > 1 ? "UTF-8" : "")
#define _NL_CURRENT_WORD(category, item) WORD##item
#define WORD_NL_COLLATE_NRULES __collation_rules
#define WORD_NL_COLLATE_SYMB_HASH_SIZEMB (__collation_with(_NL_COLLATE_SYMB_HASH_SIZEMB)->values[_NL_COLLATE_SYMB_HASH_SIZEMB].word)
#define WORD_NL_CTYPE_MAP_TO_NONASCII 0

/* glibc's locale_t, as far as that code looks into it. */
struct collator {
  struct __locale_data *__locales[LC_COLLATE + 1];
};
#define COLLATOR(item) (&(struct collator){{[LC_COLLATE] = __collation_with(item)}})
#define NO_RULES (&(struct collator){{[LC_COLLATE] = &(struct __locale_data){0}}})

/* glibc's inner names for public functions. */
#define __btowc btowc
#define __iswalnum iswalnum
#define __iswctype iswctype
#define __mbsrtowcs mbsrtowcs
#define __mempcpy mempcpy
#define __stpncpy stpncpy
#define __strnlen strnlen
#define __towlower towlower
#define __towupper towupper
#define __wcpncpy wcpncpy
#define __wcrtomb wcrtomb
#define __wcscat wcscat
#define __wcscmp wcscmp
#define __wcslen wcslen
#define __wctype wctype
#define __wmemchr wmemchr
#define __wmempcpy wmempcpy
