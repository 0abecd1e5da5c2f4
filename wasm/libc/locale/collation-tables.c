/* Reads the parts of en_US's LC_COLLATE that a process needs, when it first needs them. All of it is 2.5 MB. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "collation.h"

#define PATH COLLATION_FOLDER "/LC_COLLATE"

/* Where each run of tables that are used together starts. */
static const unsigned char parts[] = {_NL_COLLATE_NRULES, _NL_COLLATE_TABLEMB, _NL_COLLATE_TABLEWC, _NL_COLLATE_SYMB_HASH_SIZEMB,
                                      _NL_COLLATE_CODESET};

static struct __locale_data tables;

/* A comparison has no way to fail, and another order would be a wrong answer. */
static _Noreturn void give_up(void) {
  fprintf(stderr, "%s: cannot load " PATH ": %m\n", program_invocation_name);
  _exit(127);
}

static void read_exactly(int fd, void *out, size_t size, off_t offset) {
  errno = EIO;
  if (pread(fd, out, size, offset) != size) give_up();
}

static __attribute__((noinline)) void load(enum collation_item item) {
  const unsigned char *part = parts;
  while (part[1] <= item) part++;
  struct {
    uint32_t magic, count, offsets[_NL_COLLATE_CODESET + 1];
  } header;
  int old_errno = errno, fd;
  while ((fd = open(PATH, O_RDONLY | O_CLOEXEC)) < 0)
    if (errno != EINTR) give_up();
  read_exactly(fd, &header, sizeof header, 0);
  uint32_t start = header.offsets[part[0]], size = header.offsets[part[1]] - start;
  char *bytes = malloc(size);
  if (!bytes) give_up();
  read_exactly(fd, bytes, size, start);
  close(fd);
  for (int i = part[0]; i < part[1]; i++) {
    tables.values[i].string = bytes + (header.offsets[i] - start);
    if (i == _NL_COLLATE_NRULES || i == _NL_COLLATE_SYMB_HASH_SIZEMB) tables.values[i].word = *(uint32_t *)tables.values[i].string;
  }
  errno = old_errno;
}

struct __locale_data *__collation_with(enum collation_item item) {
  if (!tables.values[_NL_COLLATE_RULESETS].string) load(_NL_COLLATE_RULESETS);
  if (!tables.values[item].string) load(item);
  return &tables;
}

const char *__collation_table(enum collation_item item) {
  static unsigned char byte_order[256];
  if (__collation_rules) return __collation_with(item)->values[item].string;
  if (item != _NL_COLLATE_COLLSEQMB) return 0;
  if (!byte_order[255])
    for (int byte = 0; byte < 256; byte++) byte_order[byte] = byte;
  return (const char *)byte_order;
}
