/* As in glibc, and unlike musl, a file that the kernel cannot run goes to the shell. */
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void run(const char *path, char *const argv[], char *const envp[]) {
  execve(path, argv, envp);
  if (errno != ENOEXEC) return;
  size_t count = 1;
  while (argv[0] && argv[count]) count++;
  char **longer = calloc(count + 2, sizeof *longer);
  if (!longer) return;
  longer[0] = "/bin/sh";
  longer[1] = (char *)path;
  memcpy(longer + 2, argv + 1, (count - 1) * sizeof *longer);
  execve(longer[0], longer, envp);
  free(longer);
}

int __execvpe(const char *name, char *const argv[], char *const envp[]) {
  if (!*name) return errno = ENOENT, -1;
  if (strchr(name, '/')) return run(name, argv, envp), -1;
  if (strlen(name) > NAME_MAX) return errno = ENAMETOOLONG, -1;

  const char *folder = getenv("PATH") ?: "/bin:/usr/bin";
  bool denied = false;
  for (const char *end;; folder = end + 1) {
    char path[PATH_MAX + NAME_MAX + 2];
    end = strchrnul(folder, ':');
    if (end - folder < PATH_MAX) {
      char *at = mempcpy(path, folder, end - folder);
      if (end > folder) *at++ = '/';
      strcpy(at, name);
      run(path, argv, envp);
      if (errno == EACCES) denied = true;
      else if (errno != ENOENT && errno != ENOTDIR) return -1;
    }
    if (!*end) break;
  }
  if (denied) errno = EACCES;
  return -1;
}
weak_alias(__execvpe, execvpe);

int execvp(const char *name, char *const argv[]) { return __execvpe(name, argv, __environ); }
