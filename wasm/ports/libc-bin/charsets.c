/* The list of character sets, and tables for the libc's iconv() that are too large for every program to carry. */
#include <stdio.h>
#include <stdlib.h>

struct transliteration {
  unsigned code;
  const char *text;
};
#include "transliterations.h"
#define COUNT(array) (sizeof array / sizeof *array)

static int by_code(const void *code, const void *entry) { return *(const int *)code - *(const int *)entry; }

const char *__iconv_transliteration(unsigned code) {
  const struct transliteration *found = MB_CUR_MAX > 1 ? bsearch(&code, in_utf8, COUNT(in_utf8), sizeof *found, by_code)
                                                       : bsearch(&code, in_c, COUNT(in_c), sizeof *found, by_code);
  return found ? found->text : "?";
}

void print_charsets(void) {
  fputs("ISO-2022-JP//\nUCS-2//\nUCS-4//\nUTF-8//\n", stdout);
  for (int bits = 16; bits <= 32; bits *= 2) printf("UTF-%1$d//\nUTF-%1$dBE//\nUTF-%1$dLE//\n", bits);
  FILE *names = fopen("/usr/lib/gconv/names", "r");
  for (char name[64]; names && fscanf(names, "%63s %*s", name) == 1;) printf("%s//\n", name);
}
