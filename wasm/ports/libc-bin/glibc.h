/* What glibc's own build gives its programs. */
#include <config.h>
#include <limits.h>
#include <unistd.h>

/* iconv would map only the low 32 bits of a file's size. */
#undef _POSIX_MAPPED_FILES

#undef PACKAGE
#undef VERSION
#define _(text) text
#define N_(text) text
#define _libc_intl_domainname "libc"
#define PKGVERSION "(GNU libc) "
#define REPORT_BUGS_TO "<https://www.gnu.org/software/libc/bugs.html>"
#define ALL_ENVIRONMENTS_DEFINED 1

/* glibc's sysconf also answers with the sizes of types. These numbers are past any of musl's. */
#define TYPE_SIZE(value) (1 << 20 | (value))
#define _SC_CHAR_BIT TYPE_SIZE(CHAR_BIT)
#define _SC_WORD_BIT TYPE_SIZE(CHAR_BIT * sizeof(int))
#define _SC_LONG_BIT TYPE_SIZE(CHAR_BIT * sizeof(long))
#define _SC_INT_MAX TYPE_SIZE(1000)
#define _SC_UINT_MAX TYPE_SIZE(1001)
#define _SC_ULONG_MAX _SC_UINT_MAX
#define sysconf(name) \
  ((name) == _SC_INT_MAX ? INT_MAX : (name) == _SC_UINT_MAX ? -1 : (name) >> 20 ? (name) - TYPE_SIZE(0) : sysconf(name))

void print_charsets(void);
