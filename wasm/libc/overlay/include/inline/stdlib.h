#include <inline/define.h>
#if defined(__FAST_PATH) && !defined(_INLINE_STDLIB_H)
#define _INLINE_STDLIB_H

extern size_t __mb_cur_max;
__FAST_PATH size_t __ctype_get_mb_cur_max(void) { return __mb_cur_max; }

#endif
