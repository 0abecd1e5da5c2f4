/* What glibc's portable files expect when they are built outside glibc. */
#ifndef HERMITSH_LIBC_CONFIG_H
#define HERMITSH_LIBC_CONFIG_H

#include <alloca.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

#define HAVE_ALLOCA 1
#define HAVE_ISBLANK 1
#define HAVE_DECL_ISBLANK 1
#define HAVE_LANGINFO_CODESET 1

#define __glibc_likely(condition) __builtin_expect(condition, 1)
#define __glibc_unlikely(condition) __builtin_expect(condition, 0)
#define __set_errno(value) (errno = (value))
#define __always_inline __inline __attribute__((__always_inline__))
#define __attribute_maybe_unused__ __attribute__((__unused__))
#define __attribute_noinline__ __attribute__((__noinline__))
#define __attribute_warn_unused_result__
#define __attribute_nonnull__(parameters)
#define __nonnull(parameters)
#define _GL_UNUSED
#define __THROW
#define __GNUC_PREREQ(major, minor) 0
#define SHLIB_COMPAT(library, from, to) 0
#define weak_alias(name, other)
#define versioned_symbol(library, name, other, version)
#define attribute_hidden
#define libc_hidden_def(name)
#define libc_hidden_weak(name)
#define libc_hidden_ver(name, other)
#define libc_hidden_proto(name)
#define FALLTHROUGH __attribute__((__fallthrough__))

#endif
