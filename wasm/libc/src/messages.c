/* glibc's words for errors and signals. */
#include <errno.h>
#include <locale.h>
#include <netdb.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define N_(text) text
#define ERR_MAP(number) number
#define COUNT(array) (sizeof array / sizeof *array)

static const char *const errors[] = {
#define _S(number, text) [number] = text,
#include <sysdeps/gnu/errlist.h>
};

static const char *const signals[] = {
#define init_sig(number, name, text) [number] = text,
#include <sysdeps/generic/siglist.h>
};

static char *numbered(const char *kind, int number) {
  static char text[32];
  snprintf(text, sizeof text, "%s %d", kind, number);
  return text;
}

char *strerror(int number) {
  return (unsigned)number < COUNT(errors) && errors[number] ? (char *)errors[number] : numbered("Unknown error", number);
}

char *strerror_l(int number, locale_t locale) { return strerror(number); }

weak char *strsignal(int number) {
  if ((unsigned)number < COUNT(signals) && signals[number]) return (char *)signals[number];
  if (number >= SIGRTMIN && number <= SIGRTMAX) return numbered("Real-time signal", number - SIGRTMIN);
  return numbered("Unknown signal", number);
}

const char *gai_strerror(int number) {
  /* It has no other cause here: see name-server.c. */
  if (number == EAI_AGAIN) return "Temporary failure in name resolution (the name is not under the option network.allow)";
  switch (number) {
#undef _S
#define _S(number, text) case number: return text;
#include <sysdeps/posix/gai_strerror-strs.h>
  }
  return "Unknown error";
}
