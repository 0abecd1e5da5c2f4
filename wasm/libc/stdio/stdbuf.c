/* What libstdbuf.so does where there is a dynamic linker: `stdbuf` passes its options in the environment. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void set_buffering(FILE *stream, const char *mode) {
  if (!mode) return;
  size_t size = atol(mode);
  setvbuf(stream, size ? malloc(size) : 0, *mode == '0' ? _IONBF : *mode == 'L' ? _IOLBF : _IOFBF, size);
}

void __obey_stdbuf(void) {
  const char *preloaded = getenv("LD_PRELOAD");
  if (!preloaded || !strstr(preloaded, "libstdbuf.so")) return;
  set_buffering(stderr, getenv("_STDBUF_E"));
  set_buffering(stdin, getenv("_STDBUF_I"));
  set_buffering(stdout, getenv("_STDBUF_O"));
}
