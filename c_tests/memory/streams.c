/* When freed memory may be used again, and by which stream. */
#include "blocks.h"

static const size_t SIZES[] = {4 * KiB, MiB, 3 * MiB, 24 * MiB};
#define FOR_EACH_SIZE(bytes) for (const size_t *bytes = SIZES; bytes < SIZES + sizeof SIZES / sizeof *SIZES; bytes++)

/* Takes so many blocks that any free memory of this size would be among them. */
static void check_out_of_use(Span span, size_t bytes) {
  enum { COUNT = 12 };
  Block *blocks[COUNT];
  for (int index = 0; index < COUNT; index++) {
    blocks[index] = new_block(bytes);
    CHECK(!overlaps(blocks[index], span));
  }
  for (int index = 0; index < COUNT; index++) free_block(blocks[index]);
}

TEST(a_busy_stream_reuses_its_own_blocks_at_once) {
  THCStream *stream = getStreamFromPool(false, 0);
  use_stream(stream);
  Gate *gate = gate_close(stream);
  FOR_EACH_SIZE(bytes) {
    Span span = free_and_remember(new_block(*bytes));
    uint64_t driver_allocations = device_stats(0).driverAllocations;
    CHECK_EQUAL(free_and_remember(new_block(*bytes)).start, span.start);
    CHECK_EQUAL(device_stats(0).driverAllocations, driver_allocations);
  }
  gate_open(gate);
  THCStream_synchronize(stream);
}

TEST(memory_stays_with_a_stream_that_has_not_caught_up) {
  THCStream *donors[] = {getStreamFromPool(false, 0), THCStream_defaultStream(0)};
  use_stream(getStreamFromPool(false, 0));
  for (int donor = 0; donor < 2; donor++) {
    FOR_EACH_SIZE(bytes) {
      Block *block = new_block_on(donors[donor], *bytes);
      Gate *gate = gate_close(donors[donor]);
      check_out_of_use(free_and_remember(block), *bytes);
      gate_open(gate);
      THCCachingAllocator_emptyCache();
    }
  }
}

TEST(memory_crosses_once_its_stream_has_caught_up) {
  THCStream *donor = getStreamFromPool(false, 0);
  use_stream(getStreamFromPool(false, 0));
  FOR_EACH_SIZE(bytes) {
    Block *block = new_block_on(donor, *bytes);
    Gate *gate = gate_close(donor);
    Span span = free_and_remember(block);
    /* On a GPU, the event that this request leaves on the donor is what shows later that it has caught up. */
    Block *too_early = new_block(24 * MiB), *rest_of_segment = new_block(24 * MiB);
    Block *also_too_early = new_block(MiB), *rest_of_page = new_block(MiB);
    gate_open(gate);
    THCStream_synchronize(donor);
    uint64_t driver_allocations = device_stats(0).driverAllocations;
    block = new_block(*bytes);
    CHECK(overlaps(block, span));
    CHECK_EQUAL(device_stats(0).driverAllocations, driver_allocations);
    free_block(block);
    free_block(too_early);
    free_block(rest_of_segment);
    free_block(also_too_early);
    free_block(rest_of_page);
    THCCachingAllocator_emptyCache();
  }
}

TEST(an_old_event_does_not_vouch_for_a_later_free) {
  THCStream *donor = getStreamFromPool(false, 0);
  use_stream(getStreamFromPool(false, 0));
  Block *first = new_block_on(donor, 24 * MiB), *second = new_block_on(donor, 24 * MiB);
  free_block(first);
  Block *taken = new_block(24 * MiB);
  THCDevice_synchronize(0);
  Gate *gate = gate_close(donor);
  check_out_of_use(free_and_remember(second), 24 * MiB);
  gate_open(gate);
  THCStream_synchronize(donor);
  free_block(taken);
}

TEST(a_recorded_block_waits_for_every_stream_that_used_it) {
  THCStream *quick = getStreamFromPool(false, 0), *slow = getStreamFromPool(false, 0);
  use_stream(getStreamFromPool(false, 0));
  FOR_EACH_SIZE(bytes) {
    Block *block = new_block(*bytes);
    THCudaIntStorage_recordStream(NULL, block, slow);
    THCudaIntStorage_recordStream(NULL, block, quick);
    /* Work queued after recordStream, but before the free, counts too. */
    Gate *gate = gate_close(slow);
    check_out_of_use(free_and_remember(block), *bytes);
    CHECK_EQUAL(device_stats(0).pending, *bytes);
    gate_open(gate);
    THCDevice_synchronize(0);
    CHECK_EQUAL(device_stats(0).pending, 0);
  }
}

TEST(a_pointer_inside_a_block_protects_that_block_alone) {
  THCStream *user = getStreamFromPool(false, 0);
  use_stream(getStreamFromPool(false, 0));
  FOR_EACH_SIZE(bytes) {
    const size_t offsets[] = {1, *bytes / 2, *bytes - 1};
    for (int index = 0; index < 3; index++) {
      Block *before = new_block(*bytes), *block = new_block(*bytes), *after = new_block(*bytes);
      THCCachingAllocator_recordStream((char *)block->data + offsets[index], user);
      Gate *gate = gate_close(user);
      free_block(before);
      free_block(after);
      check_out_of_use(free_and_remember(block), *bytes);
      CHECK_EQUAL(device_stats(0).pending, *bytes);
      gate_open(gate);
      THCDevice_synchronize(0);
    }
  }
}

TEST(recording_a_pointer_that_is_in_no_block_does_nothing) {
  THCStream *user = getStreamFromPool(false, 0);
  use_stream(getStreamFromPool(false, 0));
  Block *block = new_block(4 * KiB);
  Span freed = free_and_remember(new_block(3 * MiB));
  void *pinned = THCudaHostAlloc(NULL, 64);
  void *pointers[] = {NULL, &freed, pinned, block->data + block->size, (void *)freed.start, (void *)UINTPTR_MAX};
  for (size_t index = 0; index < sizeof pointers / sizeof *pointers; index++) {
    THCCachingAllocator_recordStream(pointers[index], user);
  }
  Gate *gate = gate_close(user);
  free_block(block);
  free_block(new_block(3 * MiB));
  CHECK_EQUAL(device_stats(0).pending, 0);
  gate_open(gate);
  THCudaHostFree(NULL, pinned);
}

TEST(our_own_work_on_another_stream_protects_the_block) {
  THCStream *user = getStreamFromPool(false, 0);
  Block *block = new_block(3 * MiB);
  Block *view = THCudaIntStorage_newView(NULL, block, 1000, 1000);
  free_block(block);
  write_late(user, view);
  free_block(view);
  check_new_block_stays_whole(3 * MiB);
}

TEST(a_stalled_stream_holds_back_no_other_streams_blocks) {
  THCStream *stalled = getStreamFromPool(false, 0), *running = getStreamFromPool(false, 0);
  use_stream(getStreamFromPool(false, 0));
  Gate *gate = gate_close(stalled);
  FOR_EACH_SIZE(bytes) {
    Block *stuck = new_block(*bytes);
    THCudaIntStorage_recordStream(NULL, stuck, stalled);
    free_block(stuck);
    uint64_t reserved = device_stats(0).reserved;
    for (int turn = 0; turn < 100; turn++) {
      Block *block = new_block(*bytes);
      THCudaIntStorage_recordStream(NULL, block, running);
      free_block(block);
      THCStream_synchronize(running);
    }
    CHECK_AT_MOST(device_stats(0).reserved - reserved, 10 * *bytes + 20 * MiB);
  }
  gate_open(gate);
  THCStream_synchronize(stalled);
}

TEST(a_fresh_stream_for_each_job_does_not_grow_the_cache) {
  for (int job = 0; job < 200; job++) {
    THCStream *stream = THCStream_new(job % 2);
    use_stream(stream);
    Block *little = new_filled(4 * KiB, job), *large = new_block(24 * MiB);
    THCStream_synchronize(stream);
    /* A block may be freed before its stream is, or after. */
    if (job % 3) free_block(large);
    use_stream(THCStream_defaultStream(0));
    THCStream_free(stream);
    if (job % 3 == 0) free_block(large);
    free_block(little);
  }
  /* A GPU that others use too may take a while to pass an event. */
  CHECK_AT_MOST(device_stats(0).peakReserved, (on_gpu() ? 10 : 1) * 26 * MiB);
}

TEST(a_new_stream_inherits_nothing_from_one_whose_work_still_runs) {
  for (int size = 0; size < 4; size += 2) {
    for (int block_goes_first = 0; block_goes_first < 2; block_goes_first++) {
      THCStream *old = new_stream();
      Block *block = new_block_on(old, SIZES[size]);
      write_late(old, block);
      if (block_goes_first) free_block(block);
      THCStream_free(old);
      THCStream *next = new_stream();
      if (!block_goes_first) free_block(block);
      use_stream(next);
      check_new_block_stays_whole(SIZES[size]);
      use_stream(THCStream_defaultStream(0));
      THCStream_free(next);
    }
  }
}

TEST(a_recorded_stream_may_be_freed_before_the_block) {
  THCStream *user = new_stream();
  Block *block = new_block(3 * MiB);
  write_late(user, block);
  THCStream_free(user);
  free_block(block);
  check_new_block_stays_whole(3 * MiB);
  CHECK_EQUAL(device_stats(0).pending, 0);
}

TEST(a_stream_of_another_device_protects_a_block) {
  require_two_devices();
  THCStream *user = getStreamFromPool(false, 1);
  Block *block = new_block(3 * MiB);
  THCudaIntStorage_recordStream(NULL, block, user);
  Gate *gate = gate_close(user);
  Span span = free_and_remember(block);
  THCDevice_synchronize(0);
  check_out_of_use(span, 3 * MiB);
  gate_open_after(gate, 50);
  THCCachingAllocator_emptyCache();
  CHECK(THCStream_query(user));
  CHECK_EQUAL(device_stats(0).reserved, 0);
}

TEST(emptyCache_releases_nothing_under_running_work) {
  THCStream *stream = getStreamFromPool(false, 0);
  for (int on_own_stream = 0; on_own_stream < 2; on_own_stream++) {
    Block *block = on_own_stream ? new_block_on(stream, 3 * MiB) : new_block(3 * MiB);
    write_late(stream, block);
    free_block(block);
    THCCachingAllocator_emptyCache();
    CHECK(THCStream_query(stream));
    CHECK_EQUAL(device_stats(0).reserved, 0);
  }
}

TEST(memory_used_on_the_per_thread_stream_is_reused) {
  const cudaStream_t per_thread = (cudaStream_t)2;
  THCStream *own = THCStream_wrap(per_thread, -1);
  use_stream(own);
  for (int round = 0; round < 20; round++) {
    Block *block = new_block_on(THCStream_defaultStream(-1), 16 * MiB);
    int *pinned = THCCachingHostAllocator.malloc(NULL, MiB);
    THCudaIntStorage_copyToHostAsync(NULL, block, 0, pinned, 4);
    THCCachingHostAllocator.free(NULL, pinned);
    free_block(block);
    THCStream_synchronize(own);
  }
  CHECK_AT_MOST(device_stats(-1).reserved, 48 * MiB);
  CHECK_AT_MOST(pinned_stats().reserved, 2 * MiB);
  THCStream_free(own);
}
