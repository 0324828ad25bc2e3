/* Pages that have two addresses for a while. valgrind cannot map memory twice. */
#include "blocks.h"

TEST(a_block_grows_by_moving_its_pages_when_there_is_no_room_for_a_copy) {
  setenv("THC_ALLOCATOR", "expandable", 1);
  THCCachingAllocator_setLimit(0, 64 * MiB);
  Block *before = new_filled(3 * MiB, 1), *block = new_filled(40 * MiB, 2), *behind = new_filled(3 * MiB, 3);
  THCudaIntStorage_resizeBytes(NULL, block, 50 * MiB);
  CHECK_EQUAL(count_wrong_in(block, 40 * MiB, 2), 0);
  THCudaIntStorage_fill(NULL, block, 4);
  CHECK_EQUAL(count_wrong(before, 1) + count_wrong(behind, 3) + count_wrong(block, 4), 0);
  free_block(before), free_block(block), free_block(behind);
  THCCachingAllocator_emptyCache();
  CHECK_EQUAL(device_stats(0).reserved, 0);
}
