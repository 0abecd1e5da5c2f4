#include "musl-errno.h"
#include <inline/errno.h>
