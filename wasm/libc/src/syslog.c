/* As in glibc, a log that nobody listens to leaves errno alone. Programs call perror after these. */
#include <errno.h>
#include <stdarg.h>
#include <syslog.h>

#define openlog musl_openlog
#define syslog musl_syslog
#define vsyslog musl_vsyslog
#include <src/misc/syslog.c>
#undef openlog
#undef syslog
#undef vsyslog

void openlog(const char *name, int options, int facility) {
  int error = errno;
  musl_openlog(name, options, facility);
  errno = error;
}

void vsyslog(int priority, const char *format, va_list values) {
  int error = errno;
  __vsyslog(priority, format, values);
  errno = error;
}

void syslog(int priority, const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsyslog(priority, format, values);
  va_end(values);
}
