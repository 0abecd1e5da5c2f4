/* What the parts of printf share. */
#ifndef HERMITSH_FORMAT_H
#define HERMITSH_FORMAT_H

#include <string.h>
#include "floats.h"
#include "stdio_impl.h"

enum { LEFT = 1, PLUS = 2, SPACE = 4, ALTERNATE = 8, ZEROS = 16, GROUPED = 32 };

struct conversion {
  unsigned flags;
  int width, precision; /* negative if there is none */
  char letter;
};

/* A stream, or else a string with room up to `end`. */
struct sink {
  FILE *file;
  char *at, *end;
  uint64_t total;
  bool failed;
};

static inline void emit(struct sink *sink, const char *bytes, size_t size) {
  if (size == 0) return;
  sink->total += size;
  if (sink->file) {
    if (!sink->failed && __fwritex((const unsigned char *)bytes, size, sink->file) < size) sink->failed = true;
    return;
  }
  if (size > (size_t)(sink->end - sink->at)) size = sink->end - sink->at;
  sink->at = (char *)memcpy(sink->at, bytes, size) + size;
}

void __format_repeat(struct sink *sink, char byte, int64_t count);

/* Writes the padding and prefix for a body of `size` bytes, and returns how many spaces must follow the body. */
int64_t __format_open(struct sink *sink, const struct conversion *how, const char *prefix, int64_t size);

/* Writes the digits so that they end at `end`, and returns their start. Zero has none. */
char *__format_decimal(char *end, uint64_t value);

void __format_float(struct sink *sink, struct conversion how, struct unpacked number);

static inline const char *sign_of(bool negative, unsigned flags) {
  return negative ? "-" : flags & PLUS ? "+" : flags & SPACE ? " " : "";
}

#endif
