#ifndef THC_TESTS_INTS_H
#define THC_TESTS_INTS_H

#include "check.h"

/* A storage of ints that all hold `value` by the time it returns. */
static inline THCudaIntStorage *new_ints(ptrdiff_t size, int value) {
  THCudaIntStorage *storage = THCudaIntStorage_newWithSize(NULL, size);
  /* On a GPU, the first use of a kernel or a staging buffer may wait for a stream that a test holds back. */
  THCudaIntStorage_fill(NULL, storage, ~value);
  THCudaIntStorage_fill(NULL, storage, value);
  CHECK_EQUAL(THCudaIntStorage_get(NULL, storage, size - 1), value);
  return storage;
}

#endif
