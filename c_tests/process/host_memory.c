/* Under ulimit -v, host memory whose size follows the input is refused with an error. */
#include "blocks.h"
#include "ulimit.h"

enum { MANY = 4 << 20 };

TEST(reading_a_file_raises) {
  char path[] = "large-XXXXXX";
  int file = mkstemp(path);
  CHECK(ftruncate(file, 32 * MiB) == 0);
  /* The storage itself then comes from the cache. */
  free_block(new_block(32 * MiB));
  leave_address_space(8 * MiB);
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, THCudaIntStorage_newWithMapping(NULL, path, 0, 0), unlink(path));
  CHECK_CONTAINS(THC_lastErrorMessage(), "of host memory");
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

TEST(expanding_many_tensors_raises) {
  static THCudaTensor *tensors[MANY];
  tensors[0] = THCudaTensor_newWithSize1d(NULL, 1);
  for (int index = 1; index < MANY; index++) tensors[index] = tensors[0];
  leave_address_space(128 * MiB);
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, THCudaTensor_expandNd(NULL, tensors, tensors, MANY));
}

TEST(a_view_with_very_many_sizes_raises) {
  static long values[MANY];
  THLongStorage sizes = {.data = values, .size = MANY};
  THCudaTensor *tensor = THCudaTensor_newWithSize1d(NULL, 1);
  leave_address_space(8 * MiB);
  CHECK_REFUSED("too many dimensions", THCudaTensor_newView(NULL, tensor, &sizes));
}
