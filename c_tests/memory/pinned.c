/* The caching allocator of pinned host memory. */
#include "blocks.h"

static char *pin(size_t bytes) { return THCCachingHostAllocator.malloc(NULL, (ptrdiff_t)bytes); }

static void unpin(void *pointer) { THCCachingHostAllocator.free(NULL, pointer); }

static void record(void *pointer, THCStream *stream) {
  CHECK_EQUAL(THCCachingHostAllocator_recordEvent(pointer, stream), cudaSuccess);
}

TEST(a_freed_block_is_reused) {
  char *first = pin(MiB);
  unpin(first);
  CHECK_EQUAL(pinned_stats().cached, MiB);
  CHECK(pin(MiB) == first);
  THCMemoryStats stats = pinned_stats();
  CHECK(stats.allocated == MiB && stats.reserved == MiB && stats.peakAllocated == MiB && stats.driverAllocations == 1);
  unpin(first);
}

TEST(the_default_pinned_allocator_caches_nothing) {
  THCudaHostFree(NULL, THCudaHostAlloc(NULL, MiB));
  CHECK_EQUAL(pinned_stats().peakReserved, 0);
}

TEST(a_large_request_pins_at_most_two_percent_more) {
  const size_t sizes[] = {MiB + 1, 3 * MiB + 1, 16 * MiB + 1, 33 * MiB, 64 * MiB + 1};
  for (size_t index = 0; index < sizeof sizes / sizeof *sizes; index++) {
    char *block = pin(sizes[index]);
    block[sizes[index] - 1] = 1;
    CHECK_AT_MOST(sizes[index], pinned_stats().reserved);
    CHECK_AT_MOST(pinned_stats().reserved, sizes[index] + sizes[index] / 50);
    unpin(block);
    THCCachingHostAllocator_emptyCache();
  }
}

TEST(requests_of_many_sizes_share_their_segments) {
  for (size_t turn = 0; turn < 100; turn++) unpin(pin((1 + turn * 37 % 64) * 256 * KiB));
  CHECK_AT_MOST(pinned_stats().peakReserved, 5 * 16 * MiB);
}

TEST(a_huge_block_does_not_serve_a_tiny_request) {
  unpin(pin(32 * MiB));
  char *tiny = pin(16);
  CHECK_AT_MOST(pinned_stats().allocated, 4 * KiB);
  unpin(tiny);
}

TEST(a_block_waits_for_the_stream_recorded_on_any_of_its_bytes) {
  THCStream *user = getStreamFromPool(false, 0);
  char *block = pin(MiB), *spare = pin(MiB);
  Gate *gate = gate_close(user);
  record(block + MiB - 1, user);
  record(NULL, user);
  record(&gate, user);
  unpin(spare);
  unpin(block);
  CHECK_EQUAL(pinned_stats().pending, MiB);
  CHECK(pin(MiB) == spare);
  gate_open(gate);
  THCStream_synchronize(user);
  CHECK(pin(MiB) == block);
  unpin(block);
  unpin(spare);
}

TEST(an_asynchronous_copy_protects_its_source) {
  THCStream *stream = getStreamFromPool(false, 0);
  use_stream(stream);
  Block *target = new_block(4 * KiB);
  char *source = memset(pin(4 * KiB), 0, 4 * KiB);
  THC_sleep(NULL, LONG_WAIT_CYCLES);
  THCudaIntStorage_copyFromHostAsync(NULL, target, 0, (int *)source, target->size);
  unpin(source);
  unpin(memset(pin(4 * KiB), 0xff, 4 * KiB));
  CHECK_EQUAL(count_wrong(target, 0), 0);
  free_block(target);
}

TEST(a_stalled_stream_holds_back_no_other_streams_blocks) {
  THCStream *stalled = getStreamFromPool(false, 0), *running = getStreamFromPool(false, 0);
  char *stuck = pin(MiB);
  unpin(pin(MiB));
  Gate *gate = gate_close(stalled);
  record(stuck, stalled);
  unpin(stuck);
  for (int turn = 0; turn < 100; turn++) {
    char *block = pin(MiB);
    CHECK(block != stuck);
    record(block, running);
    unpin(block);
    THCStream_synchronize(running);
  }
  CHECK_EQUAL(pinned_stats().reserved, 2 * MiB);
  gate_open_after(gate, 50);
  THCCachingHostAllocator_emptyCache();
  CHECK(THCStream_query(stalled));
  CHECK_EQUAL(pinned_stats().reserved, 0);
}

TEST(what_the_program_comes_back_for_is_kept) {
  enum { COUNT = 5 };
  char *blocks[COUNT];
  for (int step = 0; step < 2; step++) {
    for (int index = 0; index < COUNT; index++) blocks[index] = pin(256 * MiB);
    for (int index = 0; index < COUNT; index++) unpin(blocks[index]);
    usleep(200000);
  }
  CHECK_EQUAL(pinned_stats().driverAllocations, COUNT);
}

TEST(the_idle_limit_is_reached_only_while_no_stream_has_work) {
  enum { COUNT = 5 };
  char *blocks[COUNT];
  setenv("THC_PINNED_IDLE_LIMIT", "3 MiB", 1);
  THCStream *stalled = getStreamFromPool(false, 0);
  FAIL_IF_STUCK();
  for (int index = 0; index < COUNT; index++) blocks[index] = pin(MiB);
  Gate *gate = gate_close(stalled);
  for (int index = 0; index < COUNT; index++) unpin(blocks[index]);
  usleep(100000);
  CHECK_EQUAL(pinned_stats().reserved, COUNT * MiB);
  gate_open(gate);
  while (pinned_stats().reserved > 3 * MiB) usleep(1000);
  CHECK_EQUAL(pinned_stats().cached, 3 * MiB);
  THCCachingHostAllocator_setIdleLimit(MiB);
  while (pinned_stats().reserved > MiB) usleep(1000);
  THCCachingHostAllocator_emptyCache();
  CHECK_EQUAL(pinned_stats().reserved, 0);
}

TEST(a_second_free_does_not_put_a_block_in_the_cache_twice) {
  char *block = pin(MiB);
  unpin(block);
  unpin(block);
  char *first = pin(MiB), *second = pin(MiB);
  CHECK(first != second);
  first[0] = second[0] = 1;
  unpin(first);
  unpin(second);
}

TEST(an_impossible_request_is_refused) {
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, pin((size_t)1 << 60));
  CHECK_EQUAL(pinned_stats().reserved, 0);
  unpin(pin(KiB));
}
