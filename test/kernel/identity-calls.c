/* Each line of input is a new process, which makes the calls that the line names, each with three arguments. */
#include <grp.h>

static void print_ids(void) {
  uid_t u[3];
  gid_t g[3], groups[8];
  getresuid(u, u + 1, u + 2);
  getresgid(g, g + 1, g + 2);
  printf("ids %u %u %u, %u %u %u,", u[0], u[1], u[2], g[0], g[1], g[2]);
  for (int i = 0, count = getgroups(8, groups); i < count; i++) printf(" %u", groups[i]);
  puts("");
}

static long closed(int fd) { return fd < 0 ? -1 : close(fd); }

static long append(const char *path) {
  int fd = open(path, O_WRONLY | O_APPEND);
  return fd < 0 ? -1 : write(fd, "", 1) - close(fd);
}

static long run(const char *path) {
  int status;
  fflush(stdout);
  if (!fork()) execl(path, path, "ids", NULL), _exit(errno);
  wait(&status);
  return (errno = WEXITSTATUS(status)) ? -1 : 0;
}

/* Processes with mixed ids, for others to signal. */
static const int TARGET_IDS[][3] = {{0, 0, 0}, {1, 1, 1}, {1, 2, 2}, {2, 1, 0}};
static pid_t targets[4];

static long call(const char *name, const char *path, const char *other, unsigned a, unsigned b, unsigned c) {
#define CALL(word, outcome) if (!strcmp(name, word)) return outcome
  CALL("setuid", setuid(a));
  CALL("setgid", setgid(a));
  CALL("seteuid", seteuid(a));
  CALL("setegid", setegid(a));
  CALL("setreuid", setreuid(a, b));
  CALL("setregid", setregid(a, b));
  CALL("setresuid", setresuid(a, b, c));
  CALL("setresgid", setresgid(a, b, c));
  CALL("setgroups", setgroups(a, (gid_t[]){b, c}));
  CALL("kill", kill(targets[a], 0));
  CALL("create", closed(open(path, O_CREAT | O_WRONLY | O_EXCL, b)));
  CALL("open", closed(open(path, b)));
  CALL("append", append(path));
  CALL("mkdir", mkdir(path, b));
  CALL("chmod", chmod(path, b));
  CALL("chown", chown(path, b, c));
  CALL("access", faccessat(AT_FDCWD, path, b, c ? AT_EACCESS : 0));
  CALL("touch", utimensat(AT_FDCWD, path, b ? (struct timespec[]){{1}, {1}} : NULL, 0));
  CALL("remove", remove(path));
  CALL("rename", rename(path, other));
  CALL("run", run(path));
  abort();
}

static void follow(char *line) {
  char name[16], words[3][32];
  for (int used; sscanf(line, "%15s %31s %31s %31s%n", name, words[0], words[1], words[2], &used) == 4; line += used) {
    long outcome = call(name, words[0], words[1], atoll(words[0]), atoll(words[1]), atoll(words[2]));
    printf("%s %s %s ", words[0], words[1], words[2]);
    show(name, outcome);
  }
  print_ids();
}

int main(int count, char **arguments) {
  if (count > 1) return print_ids(), 0;
  int ready[2];
  pipe(ready);
  umask(0);
  setgroups(0, NULL);
  for (int i = 0; i < 4; i++) {
    if ((targets[i] = fork())) continue;
    setresuid(TARGET_IDS[i][0], TARGET_IDS[i][1], TARGET_IDS[i][2]);
    close(ready[1]);
    pause();
  }
  close(ready[1]);
  read(ready[0], &count, 1);
  for (char line[1024]; fgets(line, sizeof line, stdin); wait(NULL)) {
    if (fork()) continue;
    follow(line);
    fflush(stdout);
    _exit(0);
  }
  for (int i = 0; i < 4; i++) kill(targets[i], SIGKILL);
}
