/* glibc's sequences for random and rand. */
#include <stdint.h>
#include "libc-config.h"

struct random_data {
  int32_t *fptr, *rptr, *state;
  int rand_type, rand_deg, rand_sep;
  int32_t *end_ptr;
};
int __random_r(struct random_data *, int32_t *);

#define __random random
#define __srandom srandom
#define __initstate initstate
#define __setstate setstate
#include "stdlib/random_r.c"
#include "stdlib/random.c"

int rand(void) { return random(); }
void srand(unsigned seed) { srandom(seed); }
