/* Runs on the build machine, and prints what its glibc knows of every character in C.UTF-8, for locale/classes.c. */
#define _XOPEN_SOURCE 700
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum { CODES = 0x110000, BLOCK = 128, MOST = 1024 };

/* In the order of musl's wctype. */
static const char *const classes[] = {"alnum", "alpha", "blank", "cntrl", "digit", "graph",
                                      "lower", "print", "punct", "space", "upper", "xdigit"};

static int kinds[MOST][4], blocks[MOST][BLOCK], block_of[CODES / BLOCK], kind_count, block_count;

/* The row's place in the table, which gains it if it is new. */
static int intern(void *table, int *count, const void *row, size_t size) {
  for (int i = 0; i < *count; i++)
    if (!memcmp((char *)table + i * size, row, size)) return i;
  memcpy((char *)table + *count * size, row, size);
  return (*count)++;
}

static int kind_of(int code) {
  int kind[4] = {0, wcwidth(code), towupper(code) - code, towlower(code) - code};
  for (int i = 0; i < 12; i++) kind[0] |= !!iswctype(code, wctype(classes[i])) << (i + 1);
  return intern(kinds, &kind_count, kind, sizeof kind);
}

static void print(const char *declaration, const int *values, int count) {
  printf("static const %s[] = {", declaration);
  for (int i = 0; i < count; i++) printf("%d,", values[i]);
  puts("};");
}

int main(void) {
  if (!setlocale(LC_ALL, "C.UTF-8")) return perror("C.UTF-8"), 1;
  for (int start = 0; start < CODES; start += BLOCK) {
    int block[BLOCK];
    for (int i = 0; i < BLOCK; i++) block[i] = kind_of(start + i);
    block_of[start / BLOCK] = intern(blocks, &block_count, block, sizeof block);
  }
  if (kind_count > 256) return fputs("too many kinds of character for a byte\n", stderr), 1;
  printf("enum { CODES = %d, BLOCK = %d };\n", CODES, BLOCK);
  print("struct kind kinds", kinds[0], kind_count * 4);
  print("unsigned char kind_in_block", blocks[0], block_count * BLOCK);
  print("unsigned short block_of", block_of, CODES / BLOCK);
}
