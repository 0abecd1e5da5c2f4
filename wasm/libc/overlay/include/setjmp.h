#include "musl-setjmp.h"

#ifndef __hermitsh_setjmp_declared
#define __hermitsh_setjmp_declared

/* The function to be resumed must call the import itself, so these are macros. */
__attribute__((__import_module__("hermitsh"), __import_name__("setjmp"), __returns_twice__)) int __hermitsh_setjmp(void *);
void *__sigsetjmp_prepare(struct __jmp_buf_tag *, int);

#undef setjmp
#define setjmp(buffer) __hermitsh_setjmp(__sigsetjmp_prepare(buffer, 0))
#define _setjmp(buffer) setjmp(buffer)
#define sigsetjmp(buffer, save_mask) __hermitsh_setjmp(__sigsetjmp_prepare(buffer, save_mask))

#endif
