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

TEST(scattered_pages_of_a_busy_stream_serve_a_request_with_no_wait_on_the_host) {
  Block *blocks[4];
  setenv("THC_ALLOCATOR", "expandable", 1);
  THCStream *donor = getStreamFromPool(false, 0);
  FAIL_IF_STUCK();
  use_stream(donor);
  THCCachingAllocator_setLimit(0, 16 * MiB);
  for (int index = 0; index < 4; index++) blocks[index] = new_filled(4 * MiB, index);
  Gate *gate = gate_close(donor);
  for (int index = 0; index < 4; index += 2) {
    THCudaIntStorage_fill(NULL, blocks[index], -1);
    free_block(blocks[index]);
  }
  use_stream(getStreamFromPool(false, 0));
  Block *both = new_filled(8 * MiB, 7);
  gate_open(gate);
  THCDevice_synchronize(0);
  CHECK_EQUAL(count_wrong(both, 7) + count_wrong(blocks[1], 1) + count_wrong(blocks[3], 3), 0);
  free_block(both), free_block(blocks[1]), free_block(blocks[3]);
}
