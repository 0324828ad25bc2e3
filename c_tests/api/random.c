#include "random.h"

uint64_t random_bits(void) {
  static uint64_t bits = 88172645463325252u;
  bits ^= bits << 13;
  bits ^= bits >> 7;
  return bits ^= bits << 17;
}

long random_below(long limit) { return (long)((random_bits() >> 16) % (uint64_t)limit); }
