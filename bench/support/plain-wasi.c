/* The workloads of plain-wasi.ts, chosen by the first letter of the argument. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NUMBERS = 300000 };
static int numbers[NUMBERS];
static char buffer[65536];

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(int argc, char **argv) {
  unsigned hash = 0;
  switch (argv[1][0]) {
    case 's':
      for (int at = 0; at < NUMBERS; at++) numbers[at] = rand();
      qsort(numbers, NUMBERS, sizeof *numbers, compare);
      hash = numbers[NUMBERS / 2];
      break;
    case 'r':
      hash = fibonacci(30 + argc);
      break;
    case 'h':
      for (int count; (count = read(0, buffer, sizeof buffer)) > 0;)
        for (int at = 0; at < count; at++) hash = hash * 31 + buffer[at];
      break;
    case 'w':
      for (int count = 0; count < 10000; count++) write(1, "x", 1);
  }
  printf("%u\n", hash);
}
