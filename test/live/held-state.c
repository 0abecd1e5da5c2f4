/* Sets up one of each kind of kernel object, waits for a line, and then prints what each has become. */
#include <dirent.h>
#include <netinet/in.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <termios.h>

static char bytes[1 << 18] __attribute__((aligned(8)));
static volatile int caught;

static void text(const char *what, int fd) {
  ssize_t count = read(fd, bytes, 100);
  if (count < 0) printf("%s: %s\n", what, strerror(errno));
  else printf("%s: '%.*s'\n", what, (int)count, bytes);
}

static void note(int signal) { caught += signal; }

static void wait_for_the_line(int signal) {
  puts("ready");
  fflush(stdout);
  read(0, bytes, 1);
}

static int bound(int type, struct sockaddr_in *address) {
  int fd = socket(AF_INET, type, 0);
  socklen_t size = sizeof *address;
  *address = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  bind(fd, (void *)address, size);
  getsockname(fd, (void *)address, &size);
  return fd;
}

static int status_of(int child) {
  int status;
  waitpid(child, &status, 0);
  return status;
}

int main(void) {
  int file = open("file", O_RDWR | O_CREAT, 0644), twin = dup(file), gone = open("gone", O_RDWR | O_CREAT, 0600);
  struct stat before, after;
  write(file, "0123456789", 10);
  lseek(file, 4, SEEK_SET);
  write(gone, "no name", 7);
  unlink("gone");
  fstat(file, &before);
  int paged = open("paged", O_RDWR | O_CREAT, 0644);
  write(paged, "a", 1);
  volatile char *mapped = mmap(0, 1, PROT_READ, MAP_SHARED, paged, 0);
  int system = open("/etc/passwd", O_RDONLY), proc = open("/proc/self/comm", O_RDONLY), zero = open("/dev/zero", O_RDONLY);
  int proc_folder = open("/proc/self/fd", O_RDONLY), path = open("file", O_PATH | O_CLOEXEC);
  read(system, bytes, 2);
  mkdir("list", 0755);
  for (int at = 0; at < 3; at++) sprintf(bytes, "list/%d", at), close(creat(bytes, 0644));
  DIR *list = opendir("list");
  readdir(list);

  int full[2], done[2], fifo;
  pipe(full);
  pipe(done);
  int writer = fork();
  if (!writer) write(done[1], "w", 1), _exit(write(full[1], bytes, 200000) != 200000);
  close(full[1]);
  mkfifo("fifo", 0600);
  int opener = fork();
  if (!opener) write(done[1], "o", 1), write(open("fifo", O_WRONLY), "late", 4), _exit(0);

  struct flock lock = {F_WRLCK, SEEK_SET, 2, 3};
  fcntl(file, F_SETLK, &lock);
  flock(file, LOCK_EX);
  int locker = fork();
  if (!locker) write(done[1], "l", 1), _exit(fcntl(open("file", O_RDWR), F_SETLKW, &lock) ? 1 : 7);
  int zombie = fork();
  if (!zombie) _exit(3);
  waitid(P_PID, zombie, (siginfo_t *)bytes, WEXITED | WNOWAIT);
  int stopped = fork();
  if (!stopped) raise(SIGSTOP), _exit(4);
  waitpid(stopped, 0, WUNTRACED);
  for (int at = 0; at < 3; at++) read(done[0], bytes, 1);

  struct sockaddr_in tcp, udp;
  int listener = bound(SOCK_STREAM, &tcp), client = socket(AF_INET, SOCK_STREAM, 0), pair[2], messages[2];
  listen(listener, 4);
  setsockopt(client, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
  connect(client, (void *)&tcp, sizeof tcp);
  write(client, "in the backlog", 14);
  int receiver = bound(SOCK_DGRAM, &udp), sender = socket(AF_INET, SOCK_DGRAM, 0);
  connect(sender, (void *)&udp, sizeof udp);
  write(sender, "one", 3), write(sender, "two", 3);
  socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
  write(pair[0], "last words", 10), close(pair[0]);
  socketpair(AF_UNIX, SOCK_DGRAM, 0, messages);
  close(messages[0]);
  struct sockaddr_un named = {AF_UNIX, "socket"};
  int local = socket(AF_UNIX, SOCK_STREAM, 0);
  bind(local, (void *)&named, sizeof named), listen(local, 1);

  int counter = eventfd(5, EFD_SEMAPHORE), quiet = eventfd(0, 0), set = epoll_create1(0), watches = inotify_init();
  epoll_ctl(set, EPOLL_CTL_ADD, counter, &(struct epoll_event){EPOLLIN | EPOLLET, {.u64 = -1ull}});
  epoll_ctl(set, EPOLL_CTL_ADD, quiet, &(struct epoll_event){EPOLLIN, {.u64 = 2}});
  inotify_add_watch(watches, "list", IN_CREATE | IN_DELETE);
  unlink("list/0");
  char name[40];
  sprintf(name, "/held-state-%d", getpid());
  sem_t *semaphore = sem_open(name, O_CREAT, 0600, 2);
  sem_unlink(name);

  int master = posix_openpt(O_RDWR | O_NOCTTY);
  unlockpt(master);
  int slave = open(ptsname(master), O_RDWR | O_NOCTTY);
  struct termios modes;
  tcgetattr(slave, &modes);
  modes.c_lflag &= ~ECHO;
  tcsetattr(slave, TCSANOW, &modes);
  ioctl(master, TIOCSWINSZ, &(struct winsize){12, 34});
  write(master, "line\nhalf", 9);
  write(slave, "shown", 5);

  sigset_t blocked;
  sigemptyset(&blocked), sigaddset(&blocked, SIGUSR1);
  signal(SIGUSR1, note), sigprocmask(SIG_BLOCK, &blocked, 0), raise(SIGUSR1);
  setitimer(ITIMER_REAL, &(struct itimerval){{7}, {1000}}, 0);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 200});
  umask(027);
  int top = open(".", O_RDONLY);
  mkdir("removed", 0755), chdir("removed"), rmdir("../removed");

  signal(SIGUSR2, wait_for_the_line);
  raise(SIGUSR2);

  SHOW(creat("new", 0644));
  fchdir(top);
  read(twin, bytes, 2), text("shared offset", file);
  stat("file", &after), SHOW(after.st_ino == before.st_ino);
  lseek(gone, 0, SEEK_SET), text("unlinked", gone), fstat(gone, &after), SHOW(after.st_nlink);
  pwrite(paged, "b", 1, 0), SHOW(*mapped);
  SHOW(read(system, bytes, 2) + bytes[0]), text("proc", proc), SHOW(read(zero, bytes, 5));
  SHOW(faccessat(proc_folder, "0", F_OK, 0)), SHOW(read(path, bytes, 1)), SHOW(fcntl(path, F_GETFD));
  int names = 1, total = 0, count, value;
  while (readdir(list)) names++;
  SHOW(names);
  while (total < 200000 && (count = read(full[0], bytes, sizeof bytes)) > 0) total += count;
  SHOW(total), SHOW(status_of(writer));
  fifo = open("fifo", O_RDONLY), text("fifo", fifo), SHOW(status_of(opener));
  SHOW(waitpid(locker, 0, WNOHANG));
  SHOW(flock(open("file", O_RDONLY), LOCK_SH | LOCK_NB));
  close(twin), SHOW(status_of(locker)), SHOW(status_of(zombie));
  SHOW(waitpid(stopped, 0, WNOHANG)), kill(stopped, SIGCONT), SHOW(status_of(stopped));

  text("accepted", accept(listener, 0, 0));
  getsockopt(client, SOL_SOCKET, SO_KEEPALIVE, &value, &(socklen_t){sizeof value}), SHOW(value);
  SHOW(bind(socket(AF_INET, SOCK_STREAM, 0), (void *)&tcp, sizeof tcp));
  write(sender, "three", 5);
  for (int at = 0; at < 3; at++) text("datagram", receiver);
  text("pair", pair[1]), text("pair", pair[1]), SHOW(write(messages[1], "x", 1));
  SHOW(connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&named, sizeof named));

  struct epoll_event event;
  SHOW(epoll_wait(set, &event, 1, 0) + (event.data.u64 == -1ull)), SHOW(epoll_wait(set, &event, 1, 0));
  eventfd_write(quiet, 1), SHOW(epoll_wait(set, &event, 1, 0) + event.data.u64);
  eventfd_read(counter, (eventfd_t *)bytes), SHOW(bytes[0]);
  close(creat("list/new", 0644)), SHOW(read(watches, bytes, sizeof bytes)), puts(((struct inotify_event *)bytes)->name);
  sem_wait(semaphore), sem_getvalue(semaphore, &value), SHOW(value);

  struct winsize size;
  write(master, " done\n", 6), text("typed", slave), text("typed", slave), text("screen", master);
  ioctl(slave, TIOCGWINSZ, &size), SHOW(size.ws_col);
  SHOW(caught), sigprocmask(SIG_UNBLOCK, &blocked, 0), SHOW(caught);
  struct itimerval timer;
  struct rlimit limit;
  getitimer(ITIMER_REAL, &timer), SHOW(timer.it_interval.tv_sec), SHOW(timer.it_value.tv_sec / 500);
  getrlimit(RLIMIT_NOFILE, &limit), SHOW(limit.rlim_max), SHOW(umask(0));
}
