/* Numbers its input's lines. */
#include <stdio.h>

int main(void) {
  char line[100];
  for (int count = 1; fgets(line, sizeof line, stdin); count++) printf("%d %s", count, line), fflush(stdout);
}
