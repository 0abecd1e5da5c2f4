#include <inline/define.h>
#if defined(__FAST_PATH) && !defined(_INLINE_ERRNO_H)
#define _INLINE_ERRNO_H

extern int __errno_value;
__FAST_PATH int *__errno_location(void) { return &__errno_value; }

#endif
