/* The growing buffers that glibc's regex and fnmatch use. */

/* gawk brings its own copy of this one. */
#pragma weak __libc_dynarray_resize

#include "libc-config.h"
#include "malloc/dynarray_emplace_enlarge.c"
#include "malloc/dynarray_resize.c"
#include "malloc/scratch_buffer_set_array_size.c"

_Noreturn void __libc_dynarray_at_failure(size_t size, size_t index) { abort(); }
