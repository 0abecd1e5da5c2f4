#include <inline/define.h>
#if defined(__FAST_PATH) && !defined(_INLINE_WCHAR_H)
#define _INLINE_WCHAR_H

size_t __mbrtowc(wchar_t *, const char *, size_t, mbstate_t *);

__FAST_PATH size_t mbrtowc(wchar_t *__restrict __out, const char *__restrict __text, size_t __size, mbstate_t *__restrict __state) {
  if (!__text || !__size || !__state || __state->__opaque1 || (signed char)*__text <= 0)
    return __mbrtowc(__out, __text, __size, __state);
  if (__out) *__out = *__text;
  return 1;
}

__FAST_PATH size_t mbrlen(const char *__restrict __text, size_t __size, mbstate_t *__restrict __state) {
  return mbrtowc(0, __text, __size, __state);
}

__FAST_PATH int mbsinit(const mbstate_t *__state) { return !__state || !__state->__opaque1; }

#endif
