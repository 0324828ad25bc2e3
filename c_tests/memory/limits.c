/* Running out of memory comes last, changes nothing, and explains itself. */
#include "blocks.h"

#define LIMIT (100 * MiB)

static void set_limit(void) { THCCachingAllocator_setLimit(0, LIMIT); }

TEST(a_small_block_does_not_pin_a_huge_idle_segment) {
  set_limit();
  free_block(new_block(80 * MiB));
  Block *little = new_block(2 * MiB), *tiny = new_block(4);
  free_block(new_block(85 * MiB));
  CHECK_AT_MOST(device_stats(0).peakReserved, LIMIT);
  free_block(little);
  free_block(tiny);
}

TEST(the_first_request_gets_a_pending_block) {
  set_limit();
  THCStream *user = getStreamFromPool(false, 0);
  Block *block = new_block(60 * MiB);
  THCudaIntStorage_recordStream(NULL, block, user);
  Gate *gate = gate_close(user);
  free_block(block);
  gate_open_after(gate, 100);
  free_block(new_block(60 * MiB));
  THCStream_synchronize(NULL);
  CHECK(THCStream_query(user));
}

TEST(the_first_request_gets_another_streams_free_memory) {
  set_limit();
  THCStream *donors[] = {getStreamFromPool(false, 0), THCStream_defaultStream(0), THCStream_new(0)};
  use_stream(getStreamFromPool(false, 0));
  for (int donor = 0; donor < 3; donor++) {
    Block *block = new_block_on(donors[donor], 60 * MiB);
    Gate *gate = gate_close(donors[donor]);
    free_block(block);
    gate_open_after(gate, 100);
    free_block(new_block(70 * MiB));
    THCStream_synchronize(NULL);
    CHECK(THCStream_query(donors[donor]));
    THCCachingAllocator_emptyCache();
  }
  THCStream_free(donors[2]);
}

TEST(memory_is_not_released_under_the_requesting_streams_own_work) {
  THCCachingAllocator_setLimit(0, 8 * MiB);
  THCStream *stream = getStreamFromPool(false, 0);
  use_stream(stream);
  /* Small blocks lie apart from large ones, so their memory must go back to the driver first. */
  Block *blocks[8];
  for (int index = 0; index < 8; index++) blocks[index] = new_block(MiB);
  write_late(stream, blocks[7]);
  for (int index = 0; index < 8; index++) free_block(blocks[index]);
  check_new_block_stays_whole(8 * MiB);
}

TEST(the_whole_limit_can_be_used_in_any_size) {
  enum { MOST = 100 };
  const int counts[] = {1, MOST, 2, 50, 5, 25, 1};
  Block *blocks[MOST];
  set_limit();
  for (size_t turn = 0; turn < sizeof counts / sizeof *counts; turn++) {
    use_stream(getStreamFromPool(false, 0));
    for (int index = 0; index < counts[turn]; index++) blocks[index] = new_block(LIMIT / counts[turn]);
    CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, new_block(4));
    for (int index = 0; index < counts[turn]; index++) free_block(blocks[index]);
  }
  CHECK_EQUAL(device_stats(0).peakReserved, LIMIT);
}

TEST(the_message_gives_the_figures_and_what_to_try) {
  set_limit();
  THCStream *user = getStreamFromPool(false, 0);
  Block *live = new_block(40 * MiB), *idle = new_block(30 * MiB), *pending = new_block(12 * MiB);
  THCudaIntStorage_recordStream(NULL, pending, user);
  Gate *gate = gate_close(user);
  free_block(pending);
  free_block(idle);
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, new_block(200 * MiB));
  const char *parts[] = {"requested 200.00 MiB", "allocated 40.00 MiB", "cached 30.00 MiB", "pending 12.00 MiB",
                         "largest free block 30.00 MiB", "limit 100.00 MiB", "device 0", "Try "};
  for (size_t index = 0; index < sizeof parts / sizeof *parts; index++) {
    CHECK_CONTAINS(THC_lastErrorMessage(), parts[index]);
  }
  gate_open(gate);
  THCStream_synchronize(user);
  free_block(live);
}

TEST(a_refusal_changes_nothing) {
  set_limit();
  Block *block = new_block(60 * MiB);
  THCudaIntStorage_set(NULL, block, 5, 55);
  const size_t requests[] = {41 * MiB, LIMIT + 1, (size_t)1 << 62, SIZE_MAX - 511, SIZE_MAX};
  for (size_t index = 0; index < sizeof requests / sizeof *requests; index++) {
    void *pointer = NULL;
    CHECK_EQUAL(THCudaMalloc(NULL, &pointer, requests[index]), cudaErrorMemoryAllocation);
    CHECK(pointer == NULL);
    CHECK_EQUAL(device_stats(0).reserved, 60 * MiB);
    CHECK_EQUAL(device_stats(0).peakAllocated, 60 * MiB);
  }
  CHECK_EQUAL(THCudaIntStorage_get(NULL, block, 5), 55);
  free_block(new_block(40 * MiB));
  free_block(block);
}

TEST(a_limit_can_be_lowered_and_lifted) {
  Block *block = new_block(60 * MiB);
  THCCachingAllocator_setLimit(-1, 32 * MiB);
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, new_block(2 * MiB));
  free_block(block);
  /* Growth now has to make room first. */
  block = new_block(4 * KiB);
  THCCachingAllocator_emptyCache();
  CHECK_AT_MOST(device_stats(0).reserved, 32 * MiB);
  THCCachingAllocator_setLimit(0, 0);
  free_block(new_block(200 * MiB));
  free_block(block);
}

TEST(the_environment_sets_a_limit_on_each_device) {
  setenv("THC_MEMORY_LIMIT", "64 MiB", 1);
  setenv("THC_HOST_DEVICES", "2", 1);
  Block *blocks[2] = {NULL, NULL};
  for (int device = 0; device < THCDevice_count() && device < 2; device++) {
    THCDevice_set(device);
    blocks[device] = new_block(64 * MiB);
    CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, new_block(4));
  }
  free_block(blocks[0]);
  free_block(blocks[1]);
}

TEST(small_requests_take_idle_large_memory_with_no_wait_on_the_host) {
  THCStream *busy = getStreamFromPool(false, 0);
  Block *blocks[100];
  Gate *gate;
  FAIL_IF_STUCK();
  THCCachingAllocator_setLimit(0, 200 * MiB);
  use_stream(busy);
  for (int index = 0; index < 20; index++) blocks[index] = new_block(10 * MiB);
  gate = gate_close(busy);
  for (int index = 0; index < 20; index++) free_block(blocks[index]);
  for (int index = 0; index < 100; index++) {
    if (index == 50) use_stream(getStreamFromPool(false, 0));
    blocks[index] = new_block(KiB);
  }
  CHECK_EQUAL(THCCachingAllocator_hostWaits(0), 0);
  gate_open(gate);
  THCDevice_synchronize(0);
  for (int index = 0; index < 100; index++) free_block(blocks[index]);
}

TEST(a_percentage_is_of_the_devices_memory) {
  size_t free_bytes, total_bytes;
  setenv("THC_MEMORY_LIMIT", "1%", 1);
  setenv("THC_HOST_MEMORY", "8GiB", 1);
  CHECK_EQUAL(THCudaMemGetInfo(NULL, &free_bytes, &total_bytes), cudaSuccess);
  free_block(new_block(total_bytes / 100 - 2 * MiB));
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, new_block(total_bytes / 100 + 2 * MiB));
}

TEST(a_full_device_is_like_a_limit) {
  setenv("THC_BACKEND", "host", 1);
  setenv("THC_HOST_MEMORY", "100MiB", 1);
  free_block(new_block(60 * MiB));
  Block *block = new_block(70 * MiB);
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, new_block(40 * MiB));
  CHECK_CONTAINS(THC_lastErrorMessage(), "limit none");
  free_block(block);
}

static void collect(void *garbage) {
  free_block(*(Block **)garbage);
  *(Block **)garbage = NULL;
}

TEST(the_collector_is_asked_before_a_request_fails) {
  set_limit();
  Block *garbage = new_block(60 * MiB);
  THCSetGCHandler(NULL, collect, &garbage);
  free_block(new_block(70 * MiB));
  CHECK(garbage == NULL);
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, new_block(LIMIT + 4));
}

TEST(expandable_memory_is_advised_only_where_it_could_help) {
  set_limit();
  Block *tiny = new_block(4);
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, new_block(GiB));
  CHECK_CONTAINS(THC_lastErrorMessage(), "THC_MEMORY_LIMIT");
  /* What is left of a shrunk block pins its segment, but only a page of a range. */
  Block *shrunk = new_block(90 * MiB);
  THCudaIntStorage_resize(NULL, shrunk, 10 * MiB);
  THC_setErrorMode(THC_ERRORS_RETURN);
  Block *large = new_block(54 * MiB);
  if (strcmp(getenv("THC_ALLOCATOR"), "expandable") == 0) {
    CHECK(large != NULL);
  } else {
    CHECK_CONTAINS(THC_lastErrorMessage(), "try THC_ALLOCATOR=expandable");
  }
  free_block(large), free_block(shrunk), free_block(tiny);
}

TEST(free_memory_is_what_the_limit_allows) {
  size_t free_bytes, total_bytes, largest;
  set_limit();
  Block *live = new_block(40 * MiB);
  free_block(new_block(20 * MiB));
  THCudaCheck(THCudaMemGetInfoCached(NULL, &free_bytes, &total_bytes, &largest));
  CHECK(free_bytes == 60 * MiB && largest == 40 * MiB && total_bytes > LIMIT);
  free_block(new_block(free_bytes));
  free_block(live);
}

TEST(when_memory_is_scarce_a_small_block_pins_no_large_segment) {
  Block *large, *little, *held;
  THCCachingAllocator_setLimit(0, GiB);
  held = new_block(900 * MiB);
  free_block(new_block(100 * MiB));
  little = new_block(12 * MiB);
  large = new_block(110 * MiB);
  free_block(large), free_block(little), free_block(held);
}
