/* With -DFIRST, -DSECOND or -DLACKING, a library. Otherwise `dlopen-calls NAME` runs one of the cases at the end. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>

extern int in_program;
extern jmp_buf program_jump;
int twice(int);
void call_back(void (*)(void));

#if defined FIRST

int counter = 10, *counter_at = &counter;
static const char *const words[] = {"one", "two"};
extern int optional(void) __attribute__((weak));

__attribute__((constructor)) static void construct(void) { printf("constructed %s\n", words[in_program % 2]); }

int count(void) { return ++*counter_at + twice(in_program++) + (optional ? 1000 : 0); }
void *address_of_twice(void) { return twice; }
double slow_half(long long value, float part) { return usleep(1000), value / 2.0 + part; }
long long depth(int (*again)(int), int left) { return left == 0 ? (usleep(1), 1LL << 40) : again(left - 1); }

static int backwards(const void *a, const void *b) { return sched_yield(), *(char *)b - *(char *)a; }
void sort(char *text) { qsort(text, strlen(text), 1, backwards); }

static jmp_buf own_jump;
static void jump_here(void) { usleep(1), longjmp(own_jump, 4); }
int catch_jump(void) {
  int value = setjmp(own_jump);
  if (!value) call_back(jump_here);
  return value;
}
void throw_jump(void) { usleep(1), longjmp(program_jump, 5); }

int fork_here(void) {
  int kept = counter, status;
  fflush(stdout);
  if (fork() == 0) exit(kept + count());
  return wait(&status), WEXITSTATUS(status);
}

void wait_for(volatile int *flag) { while (!*flag); }
void wait_for_file(void) {
  close(creat("ready", 0644));
  while (access("go", F_OK)) usleep(5000);
}

void loop(void) { for (;;) __asm__ volatile(""); }
void jump_in_a_circle(void) { setjmp(own_jump), longjmp(own_jump, 1); }
void trap(void) { __builtin_trap(); }

#elif defined SECOND

extern int counter;
int count(void);
int count_twice(void) { return count() + count() + counter; }

#elif defined LACKING

int absent(void);
int use(void) { return absent(); }

#else

int in_program = 3;
jmp_buf program_jump;
int twice(int value) { return 2 * value; }
void call_back(void (*function)(void)) { function(), puts("not reached"); }

static void *first;
#define CALL(type, name, ...) ((type)dlsym(first, #name))(__VA_ARGS__)

/* Less the path, which differs. */
static void *checked(void *found) {
  const char *error = dlerror();
  printf("%s, %s\n", found ? "found" : "null", error ? strchr(error, ':') + 2 : "no error");
  return found;
}

static void symbols(void) {
  SHOW(CALL(int (*)(void), count));
  SHOW(*(int *)dlsym(first, "counter") + in_program);
  SHOW(CALL(void *(*)(void), address_of_twice) == twice && dlsym(dlopen(0, RTLD_NOW), "twice") == twice);
  SHOW(dlsym(RTLD_DEFAULT, "strlen") == strlen);
  SHOW(dlopen("first.so", RTLD_LAZY) == first);
  checked(dlsym(first, "nothing"));
  checked(dlsym(RTLD_DEFAULT, "counter"));
  checked(dlopen("second.so", RTLD_NOW | RTLD_NOLOAD));
  SHOW(!dlopen("second.so", RTLD_NOW) && strstr(dlerror(), "undefined symbol: count"));
  checked(dlopen("first.so", RTLD_NOW | RTLD_GLOBAL));
  SHOW(((int (*)(void))checked(dlsym(dlopen("second.so", RTLD_NOW), "count_twice")))());
  checked(dlopen("lacking.so", RTLD_NOW));
  checked(dlopen("missing.so", RTLD_NOW));
  checked(dlopen("first.so", 0));
  SHOW(dlclose(first));
}

static int again(int left) { return CALL(long long (*)(int (*)(int), int), depth, again, left) > 0; }

static void waiting(void) {
  char text[] = "side module";
  printf("%.2f\n", CALL(double (*)(long long, float), slow_half, 1LL << 40, 0.25));
  printf("%lld\n", CALL(long long (*)(int (*)(int), int), depth, again, 0));
  SHOW(again(3000));
  CALL(void (*)(char *), sort, text), puts(text);
}

static void jumping(void) {
  SHOW(CALL(int (*)(void), catch_jump));
  int value = setjmp(program_jump);
  if (!value) CALL(void (*)(void), throw_jump);
  SHOW(value);
}

static void forking(void) { SHOW(CALL(int (*)(void), fork_here)), SHOW(CALL(int (*)(void), count)); }

static volatile int flag;
static void raise_flag(int signal) { flag = 1; }
static void *raise_flag_soon(void *unused) { return usleep(2000), flag = 1, unused; }

static void interrupted(void) {
  signal(SIGALRM, raise_flag), ualarm(2000, 0);
  CALL(void (*)(volatile int *), wait_for, &flag), puts("by a signal");
  flag = 0, pthread_create(&(pthread_t){0}, 0, raise_flag_soon, 0);
  CALL(void (*)(volatile int *), wait_for, &flag), puts("by a thread");
}

static void until_told(void) { CALL(int (*)(void), count), CALL(void (*)(void), wait_for_file), SHOW(CALL(int (*)(void), count)); }

int main(int count, char **arguments) {
  /* `open FILE [FUNCTION]` */
  if (!strcmp(arguments[1], "open")) {
    void *library = dlopen(arguments[2], RTLD_NOW);
    if (!library) return puts(dlerror()), 1;
    if (count > 3) ((void (*)(void))dlsym(library, arguments[3]))();
    return 0;
  }
  first = checked(dlopen("first.so", RTLD_NOW));
#define CASE(name) if (!strcmp(arguments[1], #name)) return name(), 0;
  CASE(symbols) CASE(waiting) CASE(jumping) CASE(forking) CASE(interrupted) CASE(until_told)
  abort();
}

#endif
