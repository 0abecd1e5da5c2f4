/* Headers in this folder only make calls faster. No `configure` can tell, so changing them reruns none. */
#if defined(__OPTIMIZE__) && !defined(__HERMITSH_LIBC__)
#define __FAST_PATH extern __inline __attribute__((__gnu_inline__, __always_inline__))
#endif
