/* Ordinary POSIX, built both for WASI and for Linux. Each subcommand must print the same in both. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

static const char *outcome(long result) {
  if (result >= 0) return "ok";
#define NAME(code) if (errno == code) return #code;
  NAME(ENOENT) NAME(EEXIST) NAME(EISDIR) NAME(ENOTDIR) NAME(ENOTEMPTY) NAME(ELOOP) NAME(EBADF) NAME(EINVAL)
  NAME(ESPIPE) NAME(EAGAIN) NAME(ENAMETOOLONG)
  return "other";
}
#define TRY(call) printf("%s: %s\n", #call, outcome(call))
#define SHOW(value) printf("%s = %lld\n", #value, (long long)(value))

static int copy(int fd) {
  char buffer[10000];
  ssize_t count;
  while ((count = read(fd, buffer, sizeof buffer)) > 0) fwrite(buffer, 1, count, stdout), fflush(stdout);
  return count < 0;
}

static void list(const char *path) {
  struct dirent **entries;
  int count = scandir(path, &entries, NULL, alphasort);
  for (int at = 0; at < count; at++) printf("%s %d\n", entries[at]->d_name, entries[at]->d_type == DT_DIR);
}

static void files(void) {
  struct stat info;
  char text[64] = {0};
  int fd;
  TRY(mkdir("d", 0777));
  TRY(mkdir("d", 0777));
  TRY(fd = open("d/f", O_RDWR | O_CREAT | O_EXCL, 0666));
  TRY(open("d/f", O_RDWR | O_CREAT | O_EXCL, 0666));
  SHOW(write(fd, "0123456789", 10));
  SHOW(pwrite(fd, "ab", 2, 3));
  SHOW(lseek(fd, 0, SEEK_CUR));
  SHOW(lseek(fd, -4, SEEK_END));
  TRY(lseek(fd, -40, SEEK_CUR));
  SHOW(pread(fd, text, 63, 1));
  puts(text);
  TRY(ftruncate(fd, 5));
  SHOW(posix_fallocate(fd, 0, 7));
  SHOW(posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL));
  TRY(fsync(fd));
  TRY(fdatasync(fd));
  TRY(fcntl(fd, F_SETFL, O_APPEND));
  SHOW(fcntl(fd, F_GETFL) & O_APPEND ? lseek(fd, 0, SEEK_SET) + write(fd, "!", 1) : -1);
  TRY(futimens(fd, ((struct timespec[]){{1, 2}, {1234567890, 123456789}})));
  TRY(link("d/f", "hard"));
  TRY(symlink("d/f", "soft"));
  TRY(stat("soft", &info));
  printf("%lld %d %lld.%ld %lld\n", (long long)info.st_size, (int)info.st_nlink, (long long)info.st_mtim.tv_sec,
         info.st_mtim.tv_nsec, (long long)info.st_atim.tv_sec);
  SHOW(lstat("soft", &info) + S_ISLNK(info.st_mode));
  SHOW(readlink("soft", text, 2));
  TRY(readlink("hard", text, 63));
  TRY(open("soft", O_RDONLY | O_NOFOLLOW));
  TRY(open("hard", O_RDONLY | O_DIRECTORY));
  TRY(open("hard/", O_RDONLY));
  TRY(open("d", O_WRONLY));
  TRY(read(open("d", O_RDONLY), text, 1));
  TRY(write(open("hard", O_RDONLY), "x", 1));
  TRY(read(open("hard", O_WRONLY), text, 1));
  TRY(openat(open("d", O_RDONLY | O_DIRECTORY), "../d/f", O_RDONLY));
  TRY(access("d/f", R_OK | W_OK));
  TRY(rmdir("d"));
  TRY(unlink("d"));
  TRY(rename("d/f", "moved"));
  TRY(rename("moved", "d"));
  TRY(unlink("missing"));
  TRY(rmdir("d"));
  TRY(close(fd));
  TRY(close(fd));
  list(".");
}

static void streams(void) {
  char byte;
  struct pollfd input = {0, POLLIN, 0};
  SHOW(isatty(0) + isatty(1));
  TRY(lseek(0, 1, SEEK_SET));
  SHOW(poll(&input, 1, 10));
  fcntl(0, F_SETFL, O_NONBLOCK);
  TRY(read(0, &byte, 1));
  close(open("go", O_WRONLY));
  SHOW(poll(&input, 1, -1));
  SHOW(read(0, &byte, 1));
}

static long depth(long left) {
  static long (*volatile again)(long) = depth;
  return left == 0 ? 0 : 1 + again(left - 1);
}

int main(int argc, char **argv) {
  const char *command = argv[1];
#define ON(name) if (strcmp(command, name) == 0)
  ON("echo") for (int at = 2; at < argc; at++) printf("[%s]\n", argv[at]);
  ON("env") for (char **variable = environ; *variable; variable++) puts(*variable);
  ON("exit") return atoi(argv[2]);
  ON("cat") {
    if (argc == 2) return copy(0);
    for (int at = 2; at < argc; at++) copy(open(argv[at], O_RDONLY));
  }
  ON("touch") for (int at = 2; at < argc; at++) TRY(open(argv[at], O_WRONLY | O_CREAT, 0666));
  ON("mv") TRY(rename(argv[2], argv[3]));
  ON("ls") list(argv[2]);
  ON("files") files();
  ON("streams") streams();
  ON("tty") printf("%d %d\n", isatty(0), isatty(1));
  ON("sleep") sleep(atoi(argv[2]));
  ON("yes") for (;;) puts("y");
  ON("abort") abort();
  ON("recurse") SHOW(depth(atol(argv[2])));
  ON("hog") {
    int mebibytes = 0;
    for (void *volatile block; (block = malloc(1 << 20));) mebibytes++;
    printf("%d\n", mebibytes);
  }
#ifdef WITH_GETCWD
  char path[4096];
  ON("pwd") puts(getcwd(path, sizeof path));
#endif
#ifdef WITH_CHDIR
  ON("cd") TRY(chdir(argv[2])), puts(getcwd(path, sizeof path)), list(".");
#endif
  return 0;
}
