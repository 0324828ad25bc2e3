/* THC_DEBUG keeps a bounded number of freed handles and states from reuse. */
#include "ulimit.h"

enum { QUARANTINED = 32768 };

static void make_and_free(int count) {
  for (int turn = 0; turn < count; turn++) {
    THCudaTensor_free(NULL, THCudaTensor_newWithSize1d(NULL, 10));
    THCState_free(THCState_alloc());
  }
}

TEST(a_loop_that_keeps_nothing_stops_growing) {
  setenv("THC_DEBUG", "on", 1);
  make_and_free(2 * QUARANTINED);
  size_t before = mapped_bytes();
  make_and_free(4 * QUARANTINED);
  CHECK_AT_MOST(mapped_bytes(), before + 8 * MiB);
}

TEST(a_freed_handle_is_caught_for_the_whole_quarantine) {
  setenv("THC_DEBUG", "on", 1);
  make_and_free(2 * QUARANTINED);
  THCudaTensor *freed = THCudaTensor_new(NULL);
  THCudaTensor_free(NULL, freed);
  make_and_free(QUARANTINED - 1);
  THCudaTensor *next = THCudaTensor_new(NULL);
  CHECK_REFUSED("use after free", THCudaTensor_nDimension(NULL, freed));
  THCudaTensor_free(NULL, next);
}
