/* What strings.c takes from binutils' own headers, which need BFD. */
#include <err.h>
#include <errno.h>
#include <locale.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include "binary-io.h"
#include "fopen-same.h"

typedef off_t file_ptr;
static char *program_name;

#define _(text) text
#define bindtextdomain(domain, folder)
#define textdomain(domain)
#define REPORT_BUGS_TO ""
#define DEFAULT_STRINGS_ALL 1
#define HAVE_GETC_UNLOCKED 1
#define HAVE_DECL_GETC_UNLOCKED 1

#define non_fatal(...) (fflush(stdout), warnx(__VA_ARGS__))
#define fatal(...) (fflush(stdout), errx(1, __VA_ARGS__))
#define print_version(name) (printf("GNU %s (GNU Binutils) %s\n", name, VERSION), exit(0))
