/* `thread-calls NAME` runs one of the cases at the end. */
#include <locale.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <time.h>

#define WORKERS 4
#define RESULT(call) printf("%s: %s\n", #call, strerror(call))

static long argument;

static pthread_t start(void *(*run)(void *), long given) {
  pthread_t thread;
  if (pthread_create(&thread, 0, run, (void *)given)) abort();
  return thread;
}

static long join(pthread_t thread) {
  void *result;
  if (pthread_join(thread, &result)) abort();
  return (long)result;
}

static struct timespec soon(void) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  time.tv_sec += (time.tv_nsec + 2000000) / 1000000000;
  time.tv_nsec = (time.tv_nsec + 2000000) % 1000000000;
  return time;
}

static void report_child(pid_t child) {
  int status;
  waitpid(child, &status, 0);
  printf("child: %d\n", status);
}

/* In step: each line of the input is "THREAD CALL NUMBER", and is done before the next is read. */

static _Thread_local long local = 7;
static _Thread_local _Alignas(32) char zeroed[100];
static _Thread_local int self = -1;
static pthread_mutex_t mutexes[2];
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_key_t key;
static sem_t semaphore, turns[WORKERS], done;
static pthread_t workers[WORKERS];
static char call[16];
static long *locals[WORKERS];
static const int signals[] = {SIGUSR1, SIGUSR2};
static atomic_int handled[WORKERS][2];

static void count_signal(int signal) { handled[self][signal == SIGUSR2]++; }
static void forget(void *value) { printf("destructor: %ld\n", (long)value); }

static void step(int n) {
  static _Thread_local int holds_rwlock;
  struct timespec deadline = soon();
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signals[n % 2]);
#define IS(name) (!strcmp(call, name))
  if (IS("trylock")) RESULT(pthread_mutex_trylock(&mutexes[n % 2]));
  if (IS("timedlock")) RESULT(pthread_mutex_timedlock(&mutexes[n % 2], &deadline));
  if (IS("unlock")) RESULT(pthread_mutex_unlock(&mutexes[n % 2]));
  if (IS("rw") && holds_rwlock) holds_rwlock = pthread_rwlock_unlock(&rwlock);
  else if (IS("rw")) SHOW(holds_rwlock = !(n % 2 ? pthread_rwlock_trywrlock : pthread_rwlock_tryrdlock)(&rwlock));
  if (IS("post")) SHOW(sem_post(&semaphore));
  if (IS("take")) SHOW(n % 2 ? sem_trywait(&semaphore) : sem_timedwait(&semaphore, &deadline));
  if (IS("local")) SHOW(local += n + zeroed[n]++ + (long)zeroed % 32);
  if (IS("reach")) SHOW(*locals[n % WORKERS] += n);
  if (IS("key")) SHOW((long)pthread_getspecific(key)), pthread_setspecific(key, (void *)(long)n);
  if (IS("locale")) uselocale(n % 2 ? newlocale(LC_ALL_MASK, "C.UTF-8", 0) : LC_GLOBAL_LOCALE);
  if (IS("block")) pthread_sigmask(SIG_BLOCK, &set, 0);
  if (IS("unblock")) pthread_sigmask(SIG_UNBLOCK, &set, 0);
  if (IS("signal")) RESULT(pthread_kill(workers[n / 2 % WORKERS], signals[n % 2]));
  if (IS("accept")) SHOW(sigtimedwait(&set, 0, &(struct timespec){0}));
  if (IS("fork")) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) sigpending(&set), _exit(local + sigismember(&set, SIGUSR1) + (gettid() != getpid()));
    report_child(child);
  }
  if (IS("look")) {
    sigpending(&set);
    printf("pending %d %d, ", sigismember(&set, SIGUSR1), sigismember(&set, SIGUSR2));
    printf("handled %d %d, wide %d\n", handled[self][0], handled[self][1], MB_CUR_MAX > 1);
  }
}

static void *take_steps(void *number) {
  locals[self = (long)number] = &local;
  for (;;) {
    errno = 1000 + self;
    sem_post(&done);
    sched_yield();
    if (errno != 1000 + self) puts("errno has changed");
    while (sem_wait(&turns[self]));
    if (IS("end")) return (void *)local;
    step(argument);
  }
}

static void take_turn(int thread) {
  sem_post(&turns[thread]);
  sem_wait(&done);
}

static void in_step(void) {
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  for (int i = 0; i < 2; i++) {
    pthread_mutexattr_settype(&kind, i ? PTHREAD_MUTEX_RECURSIVE : PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&mutexes[i], &kind);
    signal(signals[i], count_signal);
  }
  pthread_key_create(&key, forget);
  for (sem_t **each = (sem_t *[]){&semaphore, &done, turns, turns + 1, turns + 2, turns + 3, 0}; *each; each++) sem_init(*each, 0, 0);
  for (int i = 0; i < WORKERS; i++) workers[i] = start(take_steps, i), sem_wait(&done);
  for (int thread; scanf("%d %15s %ld", &thread, call, &argument) == 3;) {
    take_turn(thread);
    /* So that a signal has arrived before the next is sent. */
    if (IS("signal")) strcpy(call, "nothing"), take_turn(argument / 2 % WORKERS), strcpy(call, "look"), take_turn(argument / 2 % WORKERS);
  }
  strcpy(call, "end");
  for (int i = 0; i < WORKERS; i++) sem_post(&turns[i]), SHOW(join(workers[i]));
}

/* At once: whatever the order of turns, the sorted output is the same. */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static long slot, sum, guarded;
static atomic_long counted;

static void once(void) { puts("once"); }

static void *contend(void *number) {
  static pthread_once_t first = PTHREAD_ONCE_INIT;
  unsigned random = argument * WORKERS + (long)number;
  char *blocks[16] = {0};
  pthread_once(&first, once);
  for (long round = 1; round <= 60; round++) {
    random = random * 1103515245 + 12345;
    char **block = &blocks[random >> 28];
    size_t size = 1 + (random >> 8) % (round % 4 ? 600 : 90000);
    if (*block && **block != (long)number) abort();
    *block = round % 3 ? realloc(*block, size) : (free(*block), aligned_alloc(256, (size + 255) & -256));
    memset(*block, (long)number, size);

    pthread_mutex_lock(&lock);
    while (!slot == (long)number % 2) pthread_cond_wait(&changed, &lock);
    sum += slot;
    slot = slot ? 0 : round;
    long before = guarded;
    sched_yield();
    guarded = before + 1;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);

    counted += size;
    time_t day = random >> 1;
    char date[40];
    strftime(date, sizeof date, "%F %T", localtime_r(&day, &(struct tm){0}));
    printf("%ld %ld %s %.3f %*s|\n", (long)number, round, date, random / 7.0, (int)(size % 300), "");
    if (round % 20 == 0 && pthread_barrier_wait(&barrier)) puts("passed");
  }
  return 0;
}

static void at_once(void) {
  pthread_barrier_init(&barrier, 0, WORKERS);
  for (int i = 0; i < WORKERS; i++) workers[i] = start(contend, i);
  for (int i = 0; i < WORKERS; i++) join(workers[i]);
  printf("%ld %ld %ld\n", sum, guarded, (long)counted);
}

/* Single cases. */

static volatile int flag;
static atomic_int atomic_flag_;
static int ends[2];

static void *spin(void *how) {
  unsigned long turns = 0;
  if (how == 0) while (!flag) turns++;
  else while (!atomic_exchange(&atomic_flag_, 0)) turns++;
  return (void *)(turns | 1);
}

static void spinners(void) {
  pthread_t plain = start(spin, 0), atomic = start(spin, 1);
  usleep(5000);
  flag = atomic_flag_ = 1;
  SHOW(join(plain) && join(atomic));
}

static void *hog(void *unused) {
  while (!flag) pthread_mutex_lock(&lock), sched_yield(), pthread_mutex_unlock(&lock);
  return unused;
}

static void hogged_lock(void) {
  pthread_t thread = start(hog, 0);
  usleep(2000);
  RESULT(pthread_mutex_lock(&lock));
  flag = 1, pthread_mutex_unlock(&lock), join(thread);
}

static void *sleep_on(void *unused) { return pause(), unused; }
static void *read_input(void *unused) { return (void *)(long)getchar(); }
static void *exit_with(void *status) { exit((long)status); }
static void *outlive(void *other) { return join((pthread_t)other), puts("outlived"), (void *)0; }
static void *run_echo(void *unused) { return execlp("echo", "echo", "replaced", (char *)0), unused; }
static void *nothing(void *given) { return given; }

static void exit_in_thread(void) { start(sleep_on, 0), puts("flushed"), join(start(exit_with, 3)); }
static void exit_beside_reader(void) { pipe(ends), dup2(ends[0], 0), start(read_input, 0), usleep(5000), puts("flushed"); }
static void first_ends_first(void) { start(outlive, (long)pthread_self()), pthread_exit(0); }
static void exec_in_thread(void) { start(spin, 0), join(start(run_echo, 0)); }

static void *fork_and_go_on(void *heap_bytes) {
  long on_stack = 41;
  char *heap = calloc(1, (long)heap_bytes);
  fflush(stdout);
  pid_t child = fork();
  if (child == 0) printf("in the child: %ld\n", join(start(nothing, ++on_stack)) + *heap), exit(5);
  return report_child(child), heap;
}

static void fork_in_thread(void) {
  start(spin, 0);
  join(start(fork_and_go_on, 1));
  join(start(fork_and_go_on, 20 << 20));
  SHOW(system("exit 2"));
}

static void *count_down(void *unused) { return sem_post(&done), unused; }

static void detached(void) {
  sem_init(&done, 0, 0);
  for (int i = 0; i < 1000; i++) pthread_detach(start(count_down, 0)), sem_wait(&done);
  puts("done");
}

static void clean_up(void *what) { printf("cleaned up %s\n", (char *)what), pthread_mutex_unlock(&lock); }

static void *be_cancelled(void *how) {
  pthread_mutex_lock(&lock);
  pthread_cleanup_push(clean_up, how);
  if (!strcmp(how, "sleep")) sleep(100);
  if (!strcmp(how, "read")) read(ends[0], &(char){0}, 1);
  if (!strcmp(how, "condition")) pthread_cond_wait(&changed, &lock);
  if (!strcmp(how, "loop")) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, 0), spin(0);
  if (!strcmp(how, "later")) {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, 0);
    SHOW(usleep(20000));
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, 0);
    while (1) pthread_testcancel();
  }
  pthread_cleanup_pop(0);
  return 0;
}

static void cancelling(void) {
  pipe(ends);
  for (char **how = (char *[]){"sleep", "read", "condition", "loop", "later", 0}; *how; how++) {
    pthread_t thread = start(be_cancelled, (long)*how);
    usleep(5000);
    pthread_cancel(thread);
    SHOW(join(thread) == (long)PTHREAD_CANCELED);
  }
}

static void say_who(int signal) { printf("thread %d has signal %d\n", self, signal), sem_post(&done); }

static void *take_signals(void *how) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, (self = (long)how) == 1 ? SIGUSR1 : self == 2 ? SIGUSR2 : SIGTERM);
  int signal;
  if (self == 2) return sigwait(&set, &signal), say_who(signal), (void *)0;
  pthread_sigmask(SIG_UNBLOCK, &set, 0);
  return sleep_on(0);
}

static void process_signals(void) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, 0);
  sem_init(&done, 0, 0);
  signal(SIGUSR1, say_who);
  start(take_signals, 1), start(take_signals, 2);
  kill(getpid(), SIGUSR2), sem_wait(&done);
  kill(getpid(), SIGUSR1), sem_wait(&done);
  kill(getpid(), SIGTERM), puts("it waits for a thread that takes it"), fflush(stdout);
  join(start(take_signals, 3));
}

static void *write_to_nobody(void *unused) {
  sigset_t set;
  sigfillset(&set);
  pthread_sigmask(SIG_BLOCK, &set, 0);
  return SHOW(write(ends[1], "x", 1)), unused;
}

static void broken_pipe(void) { pipe(ends), close(ends[0]), join(start(write_to_nobody, 0)); }

static void *read_one(void *fd) {
  char byte = 0;
  return read((long)fd, &byte, 1), (void *)(long)byte;
}

static void closed_while_read(void) {
  int other[2];
  pipe(ends), pipe(other);
  pthread_t reader = start(read_one, ends[0]);
  usleep(200000);
  dup2(other[0], ends[0]);
  write(other[1], "b", 1), write(ends[1], "a", 1);
  printf("%c\n", (int)join(reader));
}

static void *abandon(void *mutex) { return (void *)(long)pthread_mutex_lock(mutex); }

static void robust(void) {
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  RESULT(pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST));
  pthread_mutex_init(&lock, &kind);
  join(start(abandon, (long)&lock));
  RESULT(pthread_mutex_lock(&lock));
}

static void *jump(void *value) {
  jmp_buf back;
  int got = setjmp(back);
  if (!got) usleep(2000), longjmp(back, (long)value);
  return (void *)(long)got;
}

static void jumps(void) {
  pthread_t one = start(jump, 1), two = start(jump, 2);
  SHOW(join(one)), SHOW(join(two));
}

static void counted_in_proc(void) { start(sleep_on, 0), start(sleep_on, 0), system("grep Threads /proc/$PPID/status"); }

static long recurse(long depth) {
  volatile char pad[200] = {depth};
  return depth == 0 ? 0 : recurse(depth - 1) + pad[0];
}
static void *overflow(void *unused) { return (void *)recurse(1000000); }
static void stack_overflow(void) { join(start(overflow, 0)); }

/* What Linux cannot be asked. */

static void *trap(void *unused) { __builtin_trap(); }
static void trapping(void) { join(start(trap, 0)); }
static void deadlock(void) { pthread_mutex_lock(&lock), join(start(abandon, (long)&lock)); }
static void for_ever(void) { start(spin, 1), spin(0); }

static void too_many(void) {
  int made = 0, error;
  while (!(error = pthread_create(&(pthread_t){0}, 0, sleep_on, 0))) made++;
  printf("%d: %s\n", made, strerror(error));
}

/* Each thread waits in its own way until there is a file called `go`. */
static void *wait_for_turn(void *number) {
  local = (long)number;
  sem_wait(&done);
  return (void *)local;
}

static void until_told(void) {
  pipe(ends), sem_init(&done, 0, 0);
  pthread_t threads[] = {start(wait_for_turn, 5), start(read_one, ends[0]), start(spin, 0)};
  usleep(1000);
  close(creat("ready", 0644));
  while (access("go", F_OK)) usleep(5000);
  flag = 1, sem_post(&done), write(ends[1], "\6", 1);
  printf("%ld %ld %d\n", join(threads[0]), join(threads[1]), join(threads[2]) != 0);
}

int main(int count, char **arguments) {
  argument = count > 2 ? atol(arguments[2]) : 0;
#define CASE(name) if (!strcmp(arguments[1], #name)) return name(), 0;
  CASE(in_step) CASE(at_once) CASE(spinners) CASE(exit_in_thread) CASE(exit_beside_reader) CASE(first_ends_first)
  CASE(exec_in_thread) CASE(fork_in_thread) CASE(detached) CASE(cancelling) CASE(process_signals) CASE(broken_pipe)
  CASE(closed_while_read) CASE(robust) CASE(jumps) CASE(counted_in_proc) CASE(stack_overflow) CASE(trapping)
  CASE(deadlock) CASE(for_ever) CASE(too_many) CASE(until_told) CASE(hogged_lock)
  abort();
}
