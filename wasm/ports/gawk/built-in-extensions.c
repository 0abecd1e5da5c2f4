/* There is no dynamic linker, so gawk's own extensions are linked in, and found by the name of the file. */
#include <dlfcn.h>
#include <string.h>

#define EXTENSION(name) int load_##name(const void *api, void *id);
#include "extensions.def"
#undef EXTENSION

#define EXTENSION(name) {#name ".so", load_##name},
static const struct extension {
  const char *file;
  void *load;
} extensions[] = {
#include "extensions.def"
};

void *dlopen(const char *path, int flags) {
  const char *slash = strrchr(path, '/');
  for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++)
    if (!strcmp(extensions[i].file, slash ? slash + 1 : path)) return (void *)&extensions[i];
  return 0;
}

/* gawk asks for two names: `dl_load`, and one whose presence declares the licence. */
void *dlsym(void *restrict library, const char *restrict name) {
  return strcmp(name, "dl_load") ? library : ((struct extension *)library)->load;
}

char *dlerror(void) { return "only gawk's own extensions can be loaded"; }
