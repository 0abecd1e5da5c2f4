#include "include/scratch_buffer.h"
