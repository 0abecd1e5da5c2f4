/* The libc's calls, for JavaScript. A number is passed as it is, a string as a C string, and a typed array as its
 * address. The result is the call's own, or a negated errno. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include "bridge.h"

#define MAX_ARGUMENTS 5

static int signal_pipe;

static void forward_signal(int number) {
  int saved = errno;
  write(signal_pipe, &(char){number}, 1);
  errno = saved;
}

/* `action` is a descriptor that gets the signal's number as a byte, or -1 for the default, or -2 to ignore it. */
static int onsignal(int number, int action) {
  if (action >= 0) signal_pipe = action;
  struct sigaction set = {.sa_handler = action >= 0 ? forward_signal : action == -1 ? SIG_DFL : SIG_IGN, .sa_flags = SA_RESTART};
  return sigaction(number, &set, NULL);
}

static long long cwd(char *buffer, size_t size) { return getcwd(buffer, size) ? (long long)strlen(buffer) : -1; }
static long long resolve(const char *path, char *buffer) { return realpath(path, buffer) ? (long long)strlen(buffer) : -1; }
static long long address(void *bytes) { return (size_t)bytes; }
static int quit(int status) { _exit(status); }

/* clang-format off */
#define CALLS(X) \
  X(open, 3) X(close, 1) X(read, 3) X(write, 3) X(pread, 4) X(pwrite, 4) X(fsync, 1) X(ftruncate, 2) X(fcntl, 3) \
  X(ioctl, 3) X(dup2, 2) X(pipe2, 2) X(poll, 3) X(getdents, 3) X(stat, 2) X(lstat, 2) X(fstat, 2) X(statfs, 2) \
  X(access, 2) X(mkdir, 2) X(rmdir, 1) X(unlink, 1) X(rename, 2) X(link, 2) X(symlink, 2) X(readlink, 3) X(chmod, 2) \
  X(fchmod, 2) X(chown, 3) X(lchown, 3) X(fchown, 3) X(utimensat, 4) X(chdir, 1) X(cwd, 2) X(resolve, 2) X(umask, 1) \
  X(fork, 0) X(execve, 3) X(waitpid, 3) X(kill, 2) X(setsid, 0) X(getpid, 0) X(getppid, 0) X(getuid, 0) X(getgid, 0) \
  X(uname, 1) X(sysinfo, 1) X(clock_gettime, 2) X(getrandom, 3) X(onsignal, 2) X(address, 1) X(quit, 1) \
  X(socket, 3) X(socketpair, 4) X(bind, 3) X(listen, 2) X(accept4, 4) X(connect, 3) X(shutdown, 2) \
  X(getsockname, 3) X(getpeername, 3) X(getsockopt, 5) X(setsockopt, 5)
/* clang-format on */

#define ARGUMENTS_0
#define ARGUMENTS_1 a[0]
#define ARGUMENTS_2 ARGUMENTS_1, a[1]
#define ARGUMENTS_3 ARGUMENTS_2, a[2]
#define ARGUMENTS_4 ARGUMENTS_3, a[3]
#define ARGUMENTS_5 ARGUMENTS_4, a[4]
#define DEFINE(name, count) \
  static long long call_##name(const int64_t *a) { return name(ARGUMENTS_##count); }
#define LIST(name, count) {#name, count, call_##name},

CALLS(DEFINE)
static const struct {
  const char *name;
  int count;
  long long (*call)(const int64_t *);
} calls[] = {CALLS(LIST)};

static JSValue call(JSContext *ctx, JSValueConst this, int argc, JSValueConst *argv, int which) {
  int64_t words[MAX_ARGUMENTS];
  const char *strings[MAX_ARGUMENTS] = {0};
  int failed = 0;
  for (int i = 0; i < calls[which].count && !failed; i++) {
    size_t size;
    if (JS_IsString(argv[i])) failed = !(words[i] = (size_t)(strings[i] = JS_ToCString(ctx, argv[i])));
    else if (JS_IsObject(argv[i])) failed = !(words[i] = (size_t)bytes_of(ctx, argv[i], &size));
    else failed = JS_ToInt64(ctx, &words[i], argv[i]);
  }
  long long result = failed ? 0 : calls[which].call(words);
  if (result < 0) result = -errno;
  for (int i = 0; i < MAX_ARGUMENTS; i++) JS_FreeCString(ctx, strings[i]);
  return failed ? JS_EXCEPTION : JS_NewInt64(ctx, result);
}

JSValue system_calls(JSContext *ctx) {
  JSValue all = JS_NewObject(ctx);
  for (int i = 0; i < sizeof calls / sizeof *calls; i++) {
    JSValue function = JS_NewCFunctionMagic(ctx, call, calls[i].name, calls[i].count, JS_CFUNC_generic_magic, i);
    JS_SetPropertyStr(ctx, all, calls[i].name, function);
  }
  return all;
}
