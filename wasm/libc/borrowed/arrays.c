/* The growing arrays of glibc's regex and fnmatch. Apart from buffers.c, as a program may bring one and not the other. */
#include "libc-config.h"
#include "malloc/dynarray_emplace_enlarge.c"
#include "malloc/dynarray_resize.c"

_Noreturn void __libc_dynarray_at_failure(size_t size, size_t index) { abort(); }
