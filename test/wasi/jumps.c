/* setjmp as wasi-sdk builds it: with exception handling. */
#include <stdio.h>
#include <unistd.h>

#ifdef __wasm__
typedef void *jmp_buf[4];
int setjmp(jmp_buf) __attribute__((returns_twice));
_Noreturn void longjmp(jmp_buf, int);
#else
#include <setjmp.h>
#endif

static jmp_buf outer;

static void descend(int depth, int round) {
  jmp_buf own;
  if (setjmp(own)) printf("back at %d\n", depth), longjmp(outer, round + 1);
  if (depth == 0) usleep(1000), longjmp(*(round % 2 ? &own : &outer), round + 1);
  descend(depth - 1, round);
  puts("not reached");
}

int main(void) {
  int round = setjmp(outer);
  printf("round %d\n", round);
  if (round < 4) descend(300, round);
}
