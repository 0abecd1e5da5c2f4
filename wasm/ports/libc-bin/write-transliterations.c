/* Writes the build machine's glibc's transliterations as tables. */
#include <iconv.h>
#include <locale.h>
#include <stdio.h>

static size_t convert(iconv_t conversion, void *in, size_t size, void *out, size_t room) {
  size_t left = room;
  return iconv(conversion, (char **)&in, &size, (char **)&out, &left) == (size_t)-1 ? -1 : room - left;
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
  write_transliterations("in_c", "C");
  write_transliterations("in_utf8", "C.UTF-8");
}
