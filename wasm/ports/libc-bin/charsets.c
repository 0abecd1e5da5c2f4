/* Tables for the libc's iconv() that are too large for every program to carry. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct charset {
  const char *name, *key;
  uint16_t upper_half[128];
};
struct transliteration {
  unsigned code;
  const char *text;
};
#include "charsets.h"
#define COUNT(array) (sizeof array / sizeof *array)

const uint16_t *__iconv_upper_half(const char *key) {
  for (size_t i = 0; i < COUNT(charsets); i++)
    if (!strcmp(charsets[i].key, key)) return charsets[i].upper_half;
  return 0;
}

static int by_code(const void *code, const void *entry) { return *(const int *)code - *(const int *)entry; }

const char *__iconv_transliteration(unsigned code) {
  const struct transliteration *found = MB_CUR_MAX > 1 ? bsearch(&code, in_utf8, COUNT(in_utf8), sizeof *found, by_code)
                                                       : bsearch(&code, in_c, COUNT(in_c), sizeof *found, by_code);
  return found ? found->text : "?";
}

void print_charsets(void) {
  fputs("ASCII//\nISO-8859-1//\nLATIN1//\nUCS-2//\nUCS-4//\nUTF-8//\n", stdout);
  for (int bits = 16; bits <= 32; bits *= 2) printf("UTF-%1$d//\nUTF-%1$dBE//\nUTF-%1$dLE//\n", bits);
  for (size_t i = 0; i < COUNT(charsets); i++) printf("%s//\n", charsets[i].name);
}
