/* The same numbers in every run. */
#ifndef THC_TESTS_RANDOM_H
#define THC_TESTS_RANDOM_H

#include <stdint.h>

uint64_t random_bits(void);
long random_below(long limit);

#endif
