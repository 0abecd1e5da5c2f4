/* musl maps a named semaphore's file into each process. Here the kernel keeps the count, and the rest are musl's. */
#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "kernel.h"

#define sem_getvalue unnamed_getvalue
#define sem_post unnamed_post
#define sem_trywait unnamed_trywait
#define sem_timedwait unnamed_timedwait
static int unnamed_getvalue(sem_t *restrict, int *restrict), unnamed_post(sem_t *), unnamed_trywait(sem_t *),
    unnamed_timedwait(sem_t *restrict, const struct timespec *restrict);
#include <src/thread/sem_getvalue.c>
#include <src/thread/sem_post.c>
#include <src/thread/sem_trywait.c>
#include <src/thread/sem_timedwait.c>
#undef sem_getvalue
#undef sem_post
#undef sem_trywait
#undef sem_timedwait

/* Where musl keeps 0 or FUTEX_PRIVATE. */
#define KIND __val[2]
#define NAMED (-1)
#define PREFIX "/dev/shm/sem." /* as in glibc */
#define OPEN_FLAGS (O_RDWR | O_NOFOLLOW | O_CLOEXEC)

static struct named {
  sem_t semaphore;
  int handle, opens;
  struct named *next;
} *all_named;

static long add(sem_t *semaphore, int change, double timeout_ms) {
  return __hermitsh_sem_add(((struct named *)semaphore)->handle, change, timeout_ms);
}

static int outcome_of(long count) { return count < 0 ? __syscall_ret(count) : 0; }

int sem_post(sem_t *semaphore) {
  return semaphore->KIND == NAMED ? outcome_of(CALL(add(semaphore, 1, 0))) : unnamed_post(semaphore);
}

int sem_getvalue(sem_t *restrict semaphore, int *restrict value) {
  if (semaphore->KIND != NAMED) return unnamed_getvalue(semaphore, value);
  return outcome_of(*value = CALL(add(semaphore, 0, 0)));
}

int sem_trywait(sem_t *semaphore) {
  if (semaphore->KIND != NAMED) return unnamed_trywait(semaphore);
  long count = CALL(add(semaphore, -1, 0));
  return outcome_of(count == -ETIMEDOUT ? -EAGAIN : count);
}

int sem_timedwait(sem_t *restrict semaphore, const struct timespec *restrict deadline) {
  if (semaphore->KIND != NAMED) return unnamed_timedwait(semaphore, deadline);
  if (!deadline) return outcome_of(__CANCELLABLE(SYS_futex, RESTARTING(add(semaphore, -1, -1))));
  if (deadline->tv_nsec < 0 || deadline->tv_nsec >= 1000000000) return outcome_of(-EINVAL);
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  double left = (deadline->tv_sec - now.tv_sec) * 1e3 + (deadline->tv_nsec - now.tv_nsec) / 1e6;
  return outcome_of(__CANCELLABLE(SYS_futex, CALL(add(semaphore, -1, left > 0 ? left : 0))));
}

static bool path_for(const char *name, char path[static sizeof PREFIX + NAME_MAX]) {
  name += strspn(name, "/");
  if (!*name || strchr(name, '/')) return errno = EINVAL, false;
  if (strlen(name) > NAME_MAX) return errno = ENAMETOOLONG, false;
  strcpy(stpcpy(path, PREFIX), name);
  return true;
}

/* The file gets its name only once it has its count. */
static int create(const char *path, mode_t mode, unsigned count) {
  char draft[sizeof PREFIX + 32];
  int fd, attempt = 0;
  if (count > SEM_VALUE_MAX) return errno = EINVAL, -1;
  do snprintf(draft, sizeof draft, PREFIX "new.%d.%d", getpid(), attempt++);
  while ((fd = open(draft, OPEN_FLAGS | O_CREAT | O_EXCL, mode)) < 0 && errno == EEXIST);
  if (fd < 0) return -1;
  uint32_t contents[8] = {count};
  bool made = write(fd, contents, sizeof contents) == sizeof contents && link(draft, path) == 0;
  __syscall(SYS_unlink, draft);
  if (!made) __syscall(SYS_close, fd);
  return made ? fd : -1;
}

static sem_t *attach(int fd) {
  int handle = __syscall_ret(CALL(__hermitsh_sem_attach(fd)));
  __syscall(SYS_close, fd);
  if (handle < 0) return SEM_FAILED;
  struct named *known = all_named;
  while (known && known->handle != handle) known = known->next;
  if (!known) {
    if (!(known = malloc(sizeof *known))) return CALL(__hermitsh_sem_detach(handle)), SEM_FAILED;
    *known = (struct named){.semaphore.KIND = NAMED, .handle = handle, .next = all_named};
    all_named = known;
  }
  known->opens++;
  return &known->semaphore;
}

sem_t *sem_open(const char *name, int flags, ...) {
  char path[sizeof PREFIX + NAME_MAX];
  if (!path_for(name, path)) return SEM_FAILED;
  va_list rest;
  va_start(rest, flags);
  mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
  unsigned count = flags & O_CREAT ? va_arg(rest, unsigned) : 0;
  va_end(rest);
  bool only_new = flags & O_CREAT && flags & O_EXCL;
  for (;;) {
    int fd = only_new ? -1 : open(path, OPEN_FLAGS);
    bool creates = fd < 0 && (only_new || (flags & O_CREAT && errno == ENOENT));
    if (creates) fd = create(path, mode, count);
    if (fd >= 0) return attach(fd);
    if (only_new || !creates || errno != EEXIST) return SEM_FAILED;
  }
}

int sem_close(sem_t *semaphore) {
  struct named **link = &all_named;
  while (*link && &(*link)->semaphore != semaphore) link = &(*link)->next;
  struct named *known = *link;
  if (!known) return outcome_of(-EINVAL);
  if (--known->opens > 0) return 0;
  *link = known->next;
  CALL(__hermitsh_sem_detach(known->handle));
  free(known);
  return 0;
}

int sem_unlink(const char *name) {
  char path[sizeof PREFIX + NAME_MAX];
  if (!path_for(name, path)) return outcome_of(-ENOENT);
  long outcome = __syscall(SYS_unlink, path);
  return outcome_of(outcome == -EPERM ? -EACCES : outcome);
}
