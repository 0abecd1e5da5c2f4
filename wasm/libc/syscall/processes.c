#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <unistd.h>
#include "kernel.h"

#define MICROSECONDS_PER_TICK 10000

SYSCALL(fork, void) { return CALL(__hermitsh_fork()); }

weak pid_t _Fork(void) { return __syscall_ret(sys_fork()); }

/* posix_spawn's child shares nothing that it needs with its parent, so a fork serves. */
int __clone(int (*child)(void *), void *stack, int flags, void *argument, ...) {
  if ((flags & 0xff) != SIGCHLD) return -ENOSYS;
  long pid = sys_fork();
  if (pid == 0) _exit(child(argument));
  return pid;
}

SYSCALL(execve, const char *, path, char **, argv, char **, envp) {
  char *none[] = {0};
  return CALL(__hermitsh_execve(path, argv ? argv : none, envp ? envp : none));
}

static void report_usage(struct rusage *usage, uint64_t microseconds, uint32_t peak_kib) {
  /* Callers pass the kernel's part of the struct, without musl's reserved tail. */
  memset(usage, 0, __builtin_offsetof(struct rusage, __reserved));
  usage->ru_utime = (struct timeval){microseconds / 1000000, microseconds % 1000000};
  usage->ru_maxrss = peak_kib;
}

weak pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage) {
  uint64_t microseconds = 0;
  uint32_t peak_kib = 0;
  long child = __CANCELLABLE(SYS_wait4, RESTARTING(__hermitsh_wait(pid, status, options, &microseconds, &peak_kib)));
  if (child > 0 && usage) report_usage(usage, microseconds, peak_kib);
  return __syscall_ret(child);
}

SYSCALL(wait4, int, pid, int *, status, int, options) { return RESTARTING(__hermitsh_wait(pid, status, options, 0, 0)); }
SYSCALL(getpid, void) { return CALL(__hermitsh_getid(HERMITSH_PID)); }
SYSCALL(getppid, void) { return CALL(__hermitsh_getid(HERMITSH_PPID)); }

SYSCALL(waitid, idtype_t, type, int, id, siginfo_t *, info, int, options) {
  int status;
  long child = sys_wait4(type == P_ALL ? -1 : type == P_PGID ? -id : id, &status, options & ~WEXITED);
  if (child < 0) return child;
  *info = (siginfo_t){0};
  if (child == 0) return 0;
  info->si_signo = SIGCHLD;
  info->si_pid = child;
  info->si_uid = getuid();
  if (WIFCONTINUED(status)) info->si_code = CLD_CONTINUED, info->si_status = SIGCONT;
  else if (WIFSTOPPED(status)) info->si_code = CLD_STOPPED, info->si_status = WSTOPSIG(status);
  else if (WIFEXITED(status)) info->si_code = CLD_EXITED, info->si_status = WEXITSTATUS(status);
  else info->si_code = CLD_KILLED, info->si_status = WTERMSIG(status);
  return 0;
}

/* As in a container, not even root may do these. */
SYSCALL(chroot, void) { return -EPERM; }
SYSCALL(sethostname, void) { return -EPERM; }
SYSCALL(setdomainname, void) { return -EPERM; }

SYSCALL(getpgid, int, pid) { return CALL(__hermitsh_getpgid(pid)); }
SYSCALL(setpgid, int, pid, int, group) { return CALL(__hermitsh_setpgid(pid, group)); }
SYSCALL(getsid, int, pid) { return CALL(__hermitsh_getsid(pid)); }
SYSCALL(setsid, void) { return CALL(__hermitsh_setsid()); }
SYSCALL(uname, void *, out) { return CALL(__hermitsh_uname(out)); }
SYSCALL(sched_yield, void) { return CALL(WASI(sched_yield(), 0)); }
SYSCALL(getpriority, int, kind, int, pid) { return kind == PRIO_PROCESS ? CALL(__hermitsh_getpriority(pid)) : -ENOSYS; }

SYSCALL(setpriority, int, kind, int, pid, int, nice) {
  return kind == PRIO_PROCESS ? CALL(__hermitsh_setpriority(pid, nice)) : -ENOSYS;
}

SYSCALL(prlimit64, int, pid, int, resource, const uint64_t *, set, uint64_t *, old) {
  return CALL(__hermitsh_prlimit(pid, resource, set, old));
}

/* No process ever dumps core, so that wish is granted. Linux too answers EINVAL to an option that it lacks. */
SYSCALL(prctl, int, option, int, value) { return option == PR_SET_DUMPABLE && value == 0 ? 0 : -EINVAL; }

HERMITSH_IMPORT(processors)(void);

/* A kernel that lacks the import has one. */
SYSCALL(sched_getaffinity, int, pid, size_t, size, unsigned char *, set) {
  int count = CALL(__hermitsh_processors());
  if (count < 1) count = 1;
  size_t bytes = (count + 7) / 8;
  if (size < bytes) return -EINVAL;
  for (int at = 0; at < count; at += 8) set[at / 8] = count - at < 8 ? (1 << (count - at)) - 1 : 0xff;
  return bytes;
}

weak int getrusage(int who, struct rusage *usage) {
  uint64_t microseconds[2];
  if (who != RUSAGE_SELF && who != RUSAGE_CHILDREN && who != RUSAGE_THREAD) return __syscall_ret(-EINVAL);
  CALL(__hermitsh_cputime(microseconds));
  bool of_children = who == RUSAGE_CHILDREN;
  report_usage(usage, microseconds[of_children], CALL(__hermitsh_peak_memory(of_children)));
  return 0;
}

SYSCALL(times, struct tms *, out) {
  uint64_t microseconds[2];
  CALL(__hermitsh_cputime(microseconds));
  if (out) *out = (struct tms){microseconds[0] / MICROSECONDS_PER_TICK, 0, microseconds[1] / MICROSECONDS_PER_TICK, 0};
  return (uint64_t)(__monotonic_milliseconds() * 1000 / MICROSECONDS_PER_TICK) & 0x7fffffff;
}

SYSCALL(sysinfo, struct sysinfo *, out) {
  struct hermitsh_sysinfo found;
  CALL(__hermitsh_sysinfo(&found));
  *out = (struct sysinfo){
      .uptime = found.uptime_seconds,
      .totalram = found.total_memory / 4096,
      .freeram = found.free_memory / 4096,
      .procs = found.processes,
      .mem_unit = 4096,
  };
  return 0;
}
