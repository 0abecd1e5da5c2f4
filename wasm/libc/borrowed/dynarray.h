#include "malloc/dynarray.h"
