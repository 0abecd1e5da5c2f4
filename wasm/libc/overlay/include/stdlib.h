#include "musl-stdlib.h"
#include <inline/stdlib.h>
