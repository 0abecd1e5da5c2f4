/* The growing buffers that glibc's regex and fnmatch use. */
#include "libc-config.h"
#include "malloc/scratch_buffer_set_array_size.c"

