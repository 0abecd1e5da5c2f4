/* Writes the build machine's glibc's one-byte character sets and transliterations as tables. */
#include <ctype.h>
#include <iconv.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

static size_t convert(iconv_t conversion, void *in, size_t size, void *out, size_t room) {
  size_t left = room;
  return iconv(conversion, (char **)&in, &size, (char **)&out, &left) == (size_t)-1 ? -1 : room - left;
}

static void write_charset(const char *pattern, int number) {
  char name[32];
  sprintf(name, pattern, number);
  iconv_t conversion = iconv_open("WCHAR_T", name);
  if (conversion == (iconv_t)-1) return;
  printf("{\"%s\", \" ", name);
  for (char *at = name; *at; at++)
    if (isalnum(*at)) putchar(*at);
  printf(" \", {");
  for (unsigned char byte = 0x80; byte; byte++) {
    unsigned code = 0;
    convert(conversion, &byte, 1, &code, sizeof code);
    printf("%u,", code);
  }
  puts("}},");
}

static void write_transliterations(const char *table, const char *locale) {
  setlocale(LC_ALL, locale);
  iconv_t conversion = iconv_open("ASCII//TRANSLIT", "WCHAR_T");
  printf("static const struct transliteration %s[] = {\n", table);
  for (unsigned code = 0x80; code < 0x20000; code++) {
    char text[64];
    size_t size = convert(conversion, &code, sizeof code, text, sizeof text);
    if (size == (size_t)-1 || (size == 1 && *text == '?')) continue;
    printf("{%u, \"", code);
    for (size_t i = 0; i < size; i++) printf("\\%o", text[i]);
    puts("\"},");
  }
  puts("};");
}

int main(void) {
  puts("static const struct charset charsets[] = {");
  for (int number = 2; number <= 16; number++) write_charset("ISO-8859-%d", number);
  for (int number = 2; number <= 10; number++) write_charset("LATIN%d", number);
  write_charset("LATIN-9", 0);
  /* 1255 and 1258 join characters to the accents that follow them. */
  for (int number = 1250; number <= 1257; number += 1 + (number == 1254))
    write_charset("CP%d", number), write_charset("WINDOWS-%d", number);
  const char *others[] = {"CP437", "CP850", "CP852", "CP866", "KOI8-R", "KOI8-U", "MACINTOSH"};
  for (size_t i = 0; i < sizeof others / sizeof *others; i++) write_charset(others[i], 0);
  puts("};");
  write_transliterations("in_c", "C");
  write_transliterations("in_utf8", "C.UTF-8");
}
