/* glibc's regular expressions, built as inside glibc, where ranges and equivalence classes follow the locale. */
#include <langinfo.h>
#include <libintl.h>
#include <regex.h>
#include "locale-data.h"

#define _LIBC 1
#define IS_IN(library) 0
#define weak_function
#define libc_freeres_fn(name) static void name(void)
#define __dcgettext(domain, text, category) (text)
#define __mbrtowc mbrtowc
#define __regcomp regcomp
#define __regerror regerror
#define __regexec regexec
#define __regfree regfree
#define __re_compile_fastmap re_compile_fastmap
#define __re_compile_pattern re_compile_pattern
#define __re_match re_match
#define __re_match_2 re_match_2
#define __re_search re_search
#define __re_search_2 re_search_2
#define __re_set_registers re_set_registers
#define __re_set_syntax re_set_syntax

#include "posix/regex.c"
