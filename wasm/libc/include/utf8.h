/* UTF-8 as glibc has it: up to six bytes and 31 bits, without surrogates. */
#ifndef HERMITSH_UTF8_H
#define HERMITSH_UTF8_H

#include <wchar.h>

#define INVALID ((size_t)-1)
#define INCOMPLETE ((size_t)-2)
#define IS_SURROGATE(code) ((code) - 0xd800U < 0x800)

/* Both return a number of bytes, or INVALID; decoding may also be INCOMPLETE. */
size_t __mb_decode_utf8(wchar_t *out, const unsigned char *bytes, size_t size, mbstate_t *state);
size_t __wc_encode_utf8(char *out, unsigned code);

#endif
