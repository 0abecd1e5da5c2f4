#include "libc-config.h"
