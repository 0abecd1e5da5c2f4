/* The character sets that iconv reads from files. wasm/ports/libc-bin writes them. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct charset;

/* Names are compared without their punctuation, and end at any slash. */
hidden bool __is_same_charset(const char *name, const char *other);
/* Null if there is none of that name. Release it with `free`. */
hidden struct charset *__load_charset(const char *name, bool for_encoding);
/* The number of bytes taken, INCOMPLETE or INVALID. */
hidden size_t __charset_decode(const struct charset *, unsigned *code, const unsigned char *bytes, size_t size);
/* The number of bytes made: at most three, and zero if it lacks the character. */
hidden size_t __charset_encode(const struct charset *, char *out, unsigned code);
