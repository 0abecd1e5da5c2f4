#include "musl-ctype.h"
#include <inline/ctype.h>
