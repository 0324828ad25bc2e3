/* The cache grows when it is told to, and gives back what it has outgrown or is told to. */
#include "blocks.h"

TEST(reserved_memory_serves_any_stream_and_any_size) {
  const size_t sizes[] = {4, MiB, 3 * MiB, 40 * MiB};
  Block *blocks[4];
  THCCachingAllocator_setLimit(0, 128 * MiB);
  THCCachingAllocator_reserve(0, 100 * MiB);
  THCCachingAllocator_reserve(-1, 50 * MiB);
  for (int index = 0; index < 4; index++) blocks[index] = new_block_on(getStreamFromPool(false, 0), sizes[index]);
  CHECK_EQUAL(device_stats(0).reserved, 100 * MiB);
  CHECK_EQUAL(device_stats(0).driverAllocations, 1);
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, THCCachingAllocator_reserve(0, 130 * MiB));
  for (int index = 0; index < 4; index++) free_block(blocks[index]);
  THCCachingAllocator_emptyCache();
  CHECK_EQUAL(device_stats(0).reserved, 0);
}

TEST(a_first_large_block_that_is_freed_reserves_its_memory) {
  THCCachingAllocator_setLimit(0, 300 * MiB);
  free_block(new_block(260 * MiB));
  free_block(new_block(12 * MiB));
  CHECK_EQUAL(device_stats(0).driverAllocations, 1);
}

TEST(trimming_and_a_lower_limit_give_back_only_idle_memory) {
  Block *blocks[6];
  for (int index = 0; index < 6; index++) blocks[index] = new_block(32 * MiB);
  THCudaIntStorage_set(NULL, blocks[0], 5, 55);
  for (int index = 1; index < 6; index++) free_block(blocks[index]);
  CHECK_EQUAL(THCCachingAllocator_trim(0, GiB), 0);
  CHECK_EQUAL(THCCachingAllocator_trim(0, 128 * MiB), 64 * MiB);
  THCCachingAllocator_setLimit(0, 64 * MiB);
  CHECK_EQUAL(device_stats(0).reserved, 64 * MiB);
  CHECK_EQUAL(THCCachingAllocator_trim(-1, 0), 32 * MiB);
  CHECK_EQUAL(THCudaIntStorage_get(NULL, blocks[0], 5), 55);
  free_block(blocks[0]);
}

TEST(outgrown_segments_go_back_before_they_outweigh_the_rest) {
  THCCachingAllocator_setLimit(0, 4 * GiB);
  for (size_t bytes = 300 * MiB; bytes <= 400 * MiB; bytes += 10 * MiB) free_block(new_block(bytes));
  CHECK_AT_MOST(device_stats(0).peakReserved, 800 * MiB);
}

TEST(a_large_shrink_gives_its_segment_up) {
  THCCachingAllocator_setLimit(0, 100 * MiB);
  Block *block = new_block(70 * MiB);
  THCudaIntStorage_set(NULL, block, 0, 9);
  THCudaIntStorage_resize(NULL, block, 1);
  THCudaIntStorage_resizeBytes(NULL, block, 90 * MiB);
  CHECK_EQUAL(THCudaIntStorage_get(NULL, block, 0), 9);
  free_block(block);
}

typedef struct Spillable {
  Block *blocks[5];
  int left, calls;
} Spillable;

static void spill_one(void *data) {
  Spillable *spillable = data;
  spillable->calls++;
  if (spillable->left > 0) free_block(spillable->blocks[--spillable->left]);
}

TEST(the_collector_is_asked_for_as_long_as_it_frees_something) {
  Spillable spillable = {.left = 5};
  THCCachingAllocator_setLimit(0, 60 * MiB);
  for (int index = 0; index < 5; index++) spillable.blocks[index] = new_block(12 * MiB);
  THCSetGCHandler(NULL, spill_one, &spillable);
  Block *block = new_block(36 * MiB);
  CHECK_EQUAL(spillable.calls, 3);
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, new_block(36 * MiB));
  CHECK_EQUAL(spillable.calls, 6);
  free_block(block);
}
