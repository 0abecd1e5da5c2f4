#include "../../include/errno.h"

#undef errno
#define errno __errno_value
extern int __errno_value;
