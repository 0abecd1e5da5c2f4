#include <inline/define.h>
#if defined(__FAST_PATH) && !defined(_INLINE_STDIO_H)
#define _INLINE_STDIO_H

/* The start of musl's FILE. */
struct __attribute__((__may_alias__)) __stream {
  unsigned __flags;
  unsigned char *__read_at, *__read_end;
  void *__close;
  unsigned char *__write_end, *__write_at;
  int __other[14];
  int __flush_on;
};
int __uflow(FILE *), __overflow(FILE *, int);

__FAST_PATH int __stream_get(FILE *__file) {
  struct __stream *__s = (struct __stream *)__file;
  return __builtin_expect(__s->__read_at != __s->__read_end, 1) ? *__s->__read_at++ : __uflow(__file);
}

__FAST_PATH int __stream_put(int __c, FILE *__file) {
  struct __stream *__s = (struct __stream *)__file;
  unsigned char __byte = (unsigned char)__c;
  if (__builtin_expect(__byte == __s->__flush_on || __s->__write_at == __s->__write_end, 0))
    return __overflow(__file, __byte);
  return *__s->__write_at++ = __byte;
}

__FAST_PATH int getc(FILE *__file) { return __stream_get(__file); }
__FAST_PATH int putc(int __c, FILE *__file) { return __stream_put(__c, __file); }
__FAST_PATH int putchar(int __c) { return __stream_put(__c, stdout); }

#if defined(_GNU_SOURCE) || defined(_BSD_SOURCE)
__FAST_PATH int getc_unlocked(FILE *__file) { return __stream_get(__file); }
__FAST_PATH int getchar_unlocked(void) { return __stream_get(stdin); }
__FAST_PATH int putc_unlocked(int __c, FILE *__file) { return __stream_put(__c, __file); }
__FAST_PATH int fputc_unlocked(int __c, FILE *__file) { return __stream_put(__c, __file); }
__FAST_PATH int putchar_unlocked(int __c) { return __stream_put(__c, stdout); }
__FAST_PATH int feof_unlocked(FILE *__file) { return !!(((struct __stream *)__file)->__flags & 16); }
__FAST_PATH int ferror_unlocked(FILE *__file) { return !!(((struct __stream *)__file)->__flags & 32); }
#endif

#endif
