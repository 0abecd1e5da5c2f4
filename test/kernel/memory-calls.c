/* Mappings of files, a process's use of memory, and the functions of mathematics. */
#include <math.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define FAR (3 << 20)

static void shared(void) {
  int fd = open("file", O_RDWR | O_CREAT | O_TRUNC, 0644);
  ftruncate(fd, FAR + 8), pwrite(fd, "abc", 3, 0);
  volatile char *whole = mmap(0, FAR + 100, PROT_READ, MAP_SHARED, fd, 0);
  volatile char *end = mmap(0, 100, PROT_READ, MAP_SHARED, fd, FAR);
  close(fd);
  SHOW(whole[1]), SHOW(end[1]);
  fd = open("file", O_WRONLY);
  pwrite(fd, "xy", 2, 1), SHOW(whole[0]), SHOW(whole[1]);
  SHOW(system("printf 12 | dd of=file bs=1 seek=3145728 conv=notrunc status=none; printf + >>file"));
  SHOW(whole[FAR + 1]), SHOW(end[0]), SHOW(end[8]);
  ftruncate(fd, FAR + 1), SHOW(end[0]), SHOW(end[1]);

  if (!fork()) {
    while (whole[0] != '!') {}
    pwrite(fd, "?", 1, 0), _exit(end[0]);
  }
  int status;
  pwrite(fd, "!", 1, 0), wait(&status), SHOW(status), SHOW(whole[0]);

  munmap((char *)end, 100);
  char *reused = calloc(1, 4096);
  pwrite(fd, "z", 1, FAR), SHOW(reused[0]), SHOW(whole[FAR]);
  write(open("file", O_WRONLY | O_TRUNC), "n", 1), SHOW(whole[0]), SHOW(whole[1]);
  unlink("file"), pwrite(fd, "u", 1, 0), SHOW(whole[0]);
}

/* Only its mapping keeps the file open, and it is stopped while others write. */
static void stopped(void) {
  int fd = open("file", O_RDONLY);
  volatile char *mapped = mmap(0, 3, PROT_READ, MAP_SHARED, fd, 0);
  close(fd), raise(SIGSTOP);
  printf("%c%c%c\n", mapped[0], mapped[1], mapped[2]);
}

/* In units of 16 MiB, which hide what a program needs for itself. */
static long peak_of(int who) {
  struct rusage usage;
  getrusage(who, &usage);
  return usage.ru_maxrss >> 14;
}

static void use(size_t size) {
  volatile char *block = malloc(size);
  for (size_t at = 0; at < size; at += 4096) block[at] = 1;
  free((char *)block);
}

static void peaks(void) {
  struct rusage usage;
  if (!fork()) {
    if (!fork()) use(34 << 20), _exit(0);
    wait(0), _exit(0);
  }
  SHOW(peak_of(RUSAGE_CHILDREN));
  wait3(0, 0, &usage), SHOW(usage.ru_maxrss >> 14), SHOW(peak_of(RUSAGE_CHILDREN));
  use(82 << 20), SHOW(peak_of(RUSAGE_SELF));
}

static uint64_t state = 1;

/* By turns: below 1, a small whole number, up to 200, and of any size. */
static double draw(int turn) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  double unit = (int64_t)state / 0x1p63;
  return (double[]){unit, trunc(unit * 30), unit * 200, ldexp(unit, (state >> 20) % 2098 - 1074)}[turn % 4];
}

static double sine_and_cosine(double x) {
  double sine, cosine;
  sincos(x, &sine, &cosine);
  return sine + cosine;
}

/* A checksum of 4,000 results. The sign of a NaN is the processor's. */
#define SUM(call)                                                                    \
  do {                                                                               \
    uint64_t sum = 0;                                                                \
    for (int turn = 0; turn < 4000; turn++) {                                        \
      double x = turn < 5 ? EDGES[turn] : draw(turn), y = draw(turn / 4);            \
      union { double value; uint64_t bits; } result = {call};                        \
      sum = sum * 1000003 + (isnan(result.value) ? 1 : result.bits);                 \
    }                                                                                \
    printf("%s %llx\n", #call, (unsigned long long)sum);                             \
  } while (0)

static void mathematics(void) {
  static const double EDGES[] = {0.0, -0.0, INFINITY, -INFINITY, NAN};
  SUM(sin(x)); SUM(cos(x)); SUM(tan(x)); SUM(sine_and_cosine(x)); SUM(asin(x)); SUM(acos(x)); SUM(atan(x)); SUM(atan2(x, y));
  SUM(sinh(x)); SUM(cosh(x)); SUM(tanh(x)); SUM(asinh(x)); SUM(acosh(x)); SUM(atanh(x));
  SUM(exp(x)); SUM(exp2(x)); SUM(exp10(x)); SUM(expm1(x)); SUM(pow(x, y)); SUM(cbrt(x)); SUM(hypot(x, y));
  SUM(log(x)); SUM(log2(x)); SUM(log10(x)); SUM(log1p(x)); SUM(erf(x)); SUM(erfc(x)); SUM(tgamma(x)); SUM(lgamma(x));
  SUM(j0(x)); SUM(j1(x)); SUM(jn(3, x)); SUM(y0(x)); SUM(y1(x)); SUM(yn(3, x));
}

int main(int count, char **arguments) {
#define PART(name) if (!strcmp(arguments[1], #name)) return name(), 0
  PART(shared);
  PART(stopped);
  PART(peaks);
  PART(mathematics);
  return 2;
}
