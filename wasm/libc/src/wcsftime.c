/* On top of glibc's strftime: musl's would bring its own time zones along. */
#include <stdlib.h>
#include <time.h>
#include <wchar.h>

size_t strftime_l(char *restrict out, size_t room, const char *restrict format, const struct tm *restrict time, locale_t locale) {
  return strftime(out, room, format, time);
}

size_t wcsftime(wchar_t *restrict out, size_t room, const wchar_t *restrict format, const struct tm *restrict time) {
  size_t format_size = wcstombs(0, format, 0) + 1, text_room = room * MB_CUR_MAX;
  char *bytes = format_size ? malloc(format_size + text_room) : 0;
  if (!bytes) return 0;
  wcstombs(bytes, format, format_size);
  size_t count = strftime(bytes + format_size, text_room, bytes, time) ? mbstowcs(out, bytes + format_size, room) : 0;
  free(bytes);
  return count < room ? count : 0;
}
