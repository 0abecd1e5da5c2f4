/* Prints what epoll, eventfd, inotify and named semaphores answer. */
#include <limits.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <time.h>

static char bytes[1 << 16] __attribute__((aligned(8)));
static uint64_t value;

static int events(int fd) {
  struct pollfd one = {fd, POLLIN | POLLOUT};
  poll(&one, 1, 0);
  return one.revents;
}

static int control(int set, int operation, int fd, unsigned wanted) {
  return epoll_ctl(set, operation, fd, &(struct epoll_event){wanted, {.u64 = 0xabcdull << 48 | fd}});
}

static int by_data(const void *a, const void *b) {
  return ((struct epoll_event *)a)->data.fd - ((struct epoll_event *)b)->data.fd;
}

static int report(int set, int room, int timeout) {
  struct epoll_event found[16];
  int count = epoll_wait(set, found, room, timeout);
  if (count > 0) qsort(found, count, sizeof *found, by_data);
  for (int i = 0; i < count; i++) printf("[%llx %x] ", (unsigned long long)found[i].data.u64, found[i].events);
  return count;
}

#define SOON(action) (fflush(stdout), fork() ?: (usleep(20000), action, _exit(0), 0))
static void ignore(int signal) {}

static void counters(void) {
  int fd = eventfd(3, EFD_NONBLOCK | EFD_CLOEXEC);
  SHOW(fcntl(fd, F_GETFL) & (O_ACCMODE | O_NONBLOCK));
  SHOW(fcntl(fd, F_GETFD));
  SHOW(eventfd(0, 2));
  SHOW(read(fd, bytes, 7));
  SHOW(write(fd, bytes, 7));
  SHOW(eventfd_write(fd, 4) ?: events(fd));
  SHOW(read(fd, bytes, 99) + *(uint64_t *)bytes * 100);
  SHOW(read(fd, bytes, 8));
  SHOW(eventfd_write(fd, -1ull));
  SHOW(eventfd_write(fd, -2ull) ?: events(fd));
  SHOW(eventfd_write(fd, 1));
  SHOW(eventfd_read(fd, &value) ?: value == -2ull);
  SHOW(readlink("/proc/self/fd/3", bytes, 99) < 0 ?: puts(bytes) < 0);
  SHOW(open("/proc/self/fd/3", O_RDONLY));
  fd = eventfd(2, EFD_SEMAPHORE);
  for (int i = 0; i < 2; i++) SHOW(eventfd_read(fd, &value) ?: value);
  SOON(eventfd_write(fd, 5));
  SHOW(eventfd_read(fd, &value) ?: value);
}

static void sets(void) {
  int set = epoll_create1(EPOLL_CLOEXEC), outer = epoll_create(1), ends[2], copy;
  pipe(ends);
  SHOW(epoll_create1(1));
  SHOW(read(set, bytes, 8));
  SHOW(control(set, EPOLL_CTL_ADD, set, EPOLLIN));
  SHOW(control(set, EPOLL_CTL_ADD, 99, EPOLLIN));
  SHOW(control(ends[0], EPOLL_CTL_ADD, ends[1], EPOLLIN));
  SHOW(control(set, EPOLL_CTL_ADD, creat("file", 0600), EPOLLIN));
  SHOW(control(set, EPOLL_CTL_ADD, open("/dev/null", O_RDONLY), EPOLLIN));
  SHOW(control(set, EPOLL_CTL_MOD, ends[0], EPOLLIN));
  SHOW(control(set, EPOLL_CTL_DEL, ends[0], 0));
  SHOW(control(set, 9, ends[0], 0));
  SHOW(control(set, EPOLL_CTL_ADD, ends[0], EPOLLIN));
  SHOW(control(set, EPOLL_CTL_ADD, ends[0], EPOLLIN));
  SHOW(control(outer, EPOLL_CTL_ADD, set, EPOLLIN));
  SHOW(control(set, EPOLL_CTL_ADD, outer, EPOLLIN));
  SHOW(report(set, 0, 0));
  SHOW(report(ends[0], 1, 0));
  SHOW(report(set, 1, 10) + events(set));
  SOON(write(ends[1], "a", 1));
  SHOW(report(outer, 4, -1));
  SHOW(events(set));
  SHOW(copy = dup(ends[0]));
  SHOW(close(ends[0]) ?: report(set, 4, 0));
  SHOW(wait(NULL) < 0 ?: close(copy) ?: report(set, 4, 0));
  for (int i = 0; i < 3; i++) control(set, EPOLL_CTL_ADD, eventfd(1, 0), EPOLLIN);
  for (int i = 0; i < 3; i++) SHOW(report(set, 2, 0));

  sigset_t mask;
  sigemptyset(&mask);
  signal(SIGUSR1, ignore);
  sigprocmask(SIG_BLOCK, (sigaddset(&mask, SIGUSR1), &mask), NULL);
  raise(SIGUSR1);
  SHOW(epoll_pwait(epoll_create1(0), (void *)bytes, 1, -1, (sigemptyset(&mask), &mask)));
  SHOW(sigprocmask(SIG_BLOCK, NULL, &mask) ?: sigismember(&mask, SIGUSR1));
}

/* Follows lines of "what, which descriptor, which events", on a pipe, a pair of sockets and a counter. */
static void readiness(void) {
  int set = epoll_create1(0), fds[5], which;
  unsigned wanted;
  pipe2(fds, O_NONBLOCK);
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds + 2);
  fds[4] = eventfd(0, EFD_NONBLOCK);
  for (char what; scanf(" %c %d %u", &what, &which, &wanted) == 3;) {
    int fd = fds[which];
    printf("%c %d %x ", what, fd, wanted);
    if (what == 'r') SHOW(read(fd, bytes, 8));
    else if (what == 'w') SHOW(write(fd, &(uint64_t){1}, 8));
    else if (what == 'c') SHOW(close(fd));
    else if (what == 'p') SHOW(report(set, 16, 0));
    else SHOW(control(set, what == 'a' ? EPOLL_CTL_ADD : what == 'm' ? EPOLL_CTL_MOD : EPOLL_CTL_DEL, fd, wanted));
  }
}

static int drain(int fd) {
  static unsigned last_cookie;
  long size = read(fd, bytes, sizeof bytes);
  for (long at = 0; at < size;) {
    struct inotify_event *event = (void *)(bytes + at);
    const char *pair = !event->cookie ? "" : event->cookie == last_cookie ? " paired" : " first";
    printf("[%d %x %s%s] ", event->wd, event->mask, event->len ? event->name : "", pair);
    last_cookie = event->cookie;
    at += sizeof *event + event->len;
  }
  return size;
}

static void watches(void) {
  int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC), count, file;
  SHOW(inotify_init1(1));
  close(creat("f", 0600)), symlink("f", "l"), close(creat("secret", 0));
  SHOW(inotify_add_watch(fd, "missing", IN_MODIFY));
  SHOW(inotify_add_watch(fd, "secret", IN_MODIFY));
  SHOW(inotify_add_watch(fd, "f", 0));
  SHOW(inotify_add_watch(fd, "f", IN_MODIFY | IN_ONLYDIR));
  SHOW(inotify_add_watch(1, "f", IN_MODIFY));
  SHOW(inotify_add_watch(99, "f", IN_MODIFY));
  SHOW(inotify_rm_watch(fd, 7));
  SHOW(inotify_add_watch(fd, "f", IN_MODIFY));
  SHOW(inotify_add_watch(fd, "f", IN_ATTRIB | IN_MASK_CREATE));
  SHOW(inotify_add_watch(fd, "l", IN_ATTRIB | IN_DELETE_SELF | IN_MASK_ADD));
  SHOW(inotify_add_watch(fd, "l", IN_ATTRIB | IN_DONT_FOLLOW));
  SHOW(inotify_add_watch(fd, ".", IN_CREATE | IN_ONESHOT));
  SHOW(events(fd) + drain(fd));
  file = open("f", O_WRONLY);
  SHOW(write(file, "a", 1) + write(file, "b", 1) + mkdir("a-rather-long-name", 0700) + mkdir("second", 0700));
  SHOW(events(fd));
  SHOW(ioctl(fd, FIONREAD, &count) ?: count);
  SHOW(read(fd, bytes, 15));
  SHOW(drain(fd));
  SHOW(link("f", "g") ?: unlink("f") ?: drain(fd));
  SHOW(unlink("g") ?: drain(fd));
  SHOW(close(file) ?: drain(fd));
  SHOW(inotify_rm_watch(fd, 1));
  SHOW(inotify_rm_watch(fd, 2) ?: drain(fd));
  fd = inotify_init();
  SHOW(inotify_add_watch(fd, ".", IN_CREATE | IN_DELETE));
  SOON(mkdir("later", 0700));
  SHOW(drain(fd));
  inotify_add_watch(fd, ".", IN_OPEN | IN_CLOSE);
  for (int i = 0; i < 9000; i++) close(open("log", O_RDONLY | O_CREAT, 0600));
  ioctl(fd, FIONREAD, &count);
  while (count > 16) count -= read(fd, bytes, 32);
  SHOW(drain(fd));
}

/* Follows lines of "what, a path, another", and prints the events of each. */
static void changes(void) {
  int fd = inotify_init1(IN_NONBLOCK), held = -1;
  for (char what[16], path[16], other[16]; scanf("%15s %15s %15s", what, path, other) == 3; drain(fd), puts("")) {
#define STEP(word, call) if (!strcmp(what, word)) printf("%s %s %s: %d ", what, path, other, (call) < 0 ? errno : 0)
    STEP("watch", inotify_add_watch(fd, path, IN_ALL_EVENTS));
    STEP("open", (close(held), held = open(path, O_RDWR | O_CREAT, 0644)));
    STEP("empty", (close(held), held = open(path, O_WRONLY | O_TRUNC)));
    STEP("look", (close(held), held = open(path, O_RDONLY)));
    STEP("close", close(held));
    STEP("write", pwrite(held, "a", 1, 0));
    STEP("read", pread(held, bytes, 1, 0));
    STEP("cut", ftruncate(held, 0));
    STEP("mkdir", mkdir(path, 0755));
    STEP("chmod", chmod(path, 0755));
    STEP("touch", utimensat(AT_FDCWD, path, NULL, 0));
    STEP("remove", remove(path));
    STEP("rename", rename(path, other));
  }
}

static void semaphores(void) {
  char name[32];
  int count;
  sprintf(name, "/event-calls-%d", getpid());
  SHOW(sem_open(name, 0) == SEM_FAILED ? -1 : 0);
  SHOW(sem_open("/a/b", O_CREAT, 0600, 0) == SEM_FAILED ? -1 : 0);
  SHOW(sem_open(name, O_CREAT, 0600, 1u << 31) == SEM_FAILED ? -1 : 0);
  sem_t *shared = sem_open(name, O_CREAT | O_EXCL, 0600, 2), own;
  SHOW(sem_open(name, O_CREAT | O_EXCL, 0600, 0) == SEM_FAILED ? -1 : 0);
  SHOW(sem_open(name, O_CREAT, 0600, 9) == shared);
  SHOW(sem_wait(shared) ?: sem_close(shared) ?: sem_close(shared));
  shared = sem_open(name, 0);
  SHOW(sem_getvalue(shared, &count) ?: count);
  SHOW(sem_unlink(name));
  SHOW(sem_unlink(name));
  SHOW(sem_trywait(shared));
  SHOW(sem_trywait(shared));
  SHOW(sem_timedwait(shared, &(struct timespec){1}));
  SHOW(sem_timedwait(shared, &(struct timespec){1, -1}));
  for (int i = 0; i < 3; i++) SOON(sem_post(shared));
  SHOW(sem_wait(shared) ?: sem_wait(shared) ?: sem_timedwait(shared, &(struct timespec){time(0) + 60}));
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
  ualarm(20000, 20000);
  SHOW(sem_wait(shared));
  ualarm(0, 0);
  shared = sem_open(name, O_CREAT, 0600, INT_MAX);
  SHOW(sem_unlink(name) ?: sem_post(shared));
  SHOW(sem_init(&own, 0, 1) ?: sem_post(&own) ?: sem_wait(&own) ?: sem_getvalue(&own, &count) ?: count);
}

int main(int count, char **arguments) {
  signal(SIGPIPE, SIG_IGN);
#define PART(name) if (!strcmp(arguments[1], #name)) return name(), 0
  PART(counters);
  PART(sets);
  PART(readiness);
  PART(watches);
  PART(changes);
  PART(semaphores);
  return 2;
}
