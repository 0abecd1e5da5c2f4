/* glibc's getopt, for its messages and its reordering of arguments. */
#include <getopt.h>
#include <unistd.h>

#define _GETOPT_H
#define __getopt_argv_const const
#include "posix/getopt.c"
#include "posix/getopt1.c"
