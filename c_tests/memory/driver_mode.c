/* With caching off, every block comes from the driver and goes straight back. */
#include "blocks.h"

static void choose_driver(void) { setenv("THC_ALLOCATOR", "driver", 1); }

static void check_nothing_is_cached(void) {
  for (int turn = 1; turn <= 3; turn++) {
    Block *block = new_filled(4 * KiB, turn);
    CHECK_EQUAL(device_stats(0).reserved, 4 * KiB);
    CHECK_EQUAL(count_wrong(block, turn), 0);
    free_block(block);
    CHECK_EQUAL(device_stats(0).reserved, 0);
    CHECK_EQUAL(device_stats(0).driverAllocations, turn);
  }
}

TEST(nothing_is_cached) {
  choose_driver();
  THCCachingAllocator_reserve(0, 8 * MiB);
  check_nothing_is_cached();
}

TEST(torch7s_switch_turns_caching_off) {
  unsetenv("THC_ALLOCATOR");
  setenv("THC_CACHING_ALLOCATOR", "0", 1);
  check_nothing_is_cached();
}

TEST(a_free_waits_for_work_on_any_stream) {
  choose_driver();
  THCStream *user = getStreamFromPool(false, 0);
  for (int recorded = 0; recorded < 2; recorded++) {
    Block *block = new_block(3 * MiB);
    if (recorded) THCudaIntStorage_recordStream(NULL, block, user);
    gate_open_after(gate_close(user), 100);
    free_block(block);
    CHECK(THCStream_query(user));
    CHECK_EQUAL(device_stats(0).reserved, 0);
  }
}

TEST(a_resize_keeps_the_prefix_and_nothing_more) {
  choose_driver();
  Block *block = new_filled(4 * MiB, 1);
  THCudaIntStorage_resizeBytes(NULL, block, MiB);
  CHECK_EQUAL(device_stats(0).reserved, MiB);
  THCudaIntStorage_resizeBytes(NULL, block, 2 * MiB);
  CHECK_EQUAL(device_stats(0).reserved, 2 * MiB);
  CHECK_EQUAL(count_wrong_in(block, MiB, 1), 0);
  free_block(block);
}

TEST(the_limit_holds) {
  choose_driver();
  THCCachingAllocator_setLimit(0, 8 * MiB);
  Block *block = new_block(5 * MiB);
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, new_block(4 * MiB));
  free_block(new_block(3 * MiB));
  free_block(block);
}
