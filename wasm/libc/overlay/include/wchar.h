#include "musl-wchar.h"
#include <inline/wchar.h>
