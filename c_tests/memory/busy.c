/* With work on the streams: no request waits for it, and a repeated program settles. */
#include <pthread.h>

#include "blocks.h"

TEST(streams_that_take_turns_settle_on_memory_of_their_own) {
  enum { STREAMS = 4 };
  THCStream *streams[STREAMS];
  uintptr_t starts[STREAMS];
  for (int index = 0; index < STREAMS; index++) streams[index] = getStreamFromPool(false, 0);
  FAIL_IF_STUCK();
  Gate *gate = gate_close(streams[0]);
  for (int index = 1; index < STREAMS; index++) THCStream_waitStream(streams[index], streams[0]);
  for (int round = 0; round < 20; round++) {
    for (int index = 0; index < STREAMS; index++) {
      use_stream(streams[index]);
      uintptr_t start = free_and_remember(new_block(24 * MiB)).start;
      if (round > 0) CHECK_EQUAL(start, starts[index]);
      starts[index] = start;
    }
  }
  const char *mode = getenv("THC_ALLOCATOR");
  if (mode != NULL && strcmp(mode, "expandable") == 0) CHECK_EQUAL(device_stats(0).reserved, STREAMS * 24 * MiB);
  /* A segment may be twice its block. */
  CHECK_AT_MOST(device_stats(0).reserved, STREAMS * 2 * 24 * MiB);
  gate_open(gate);
  THCDevice_synchronize(0);
}

TEST(clean_bytes_are_lent_though_their_neighbour_was_just_freed) {
  THCStream *donor = getStreamFromPool(false, 0);
  use_stream(donor);
  free_block(new_block(60 * MiB));
  THCDevice_synchronize(0);
  Gate *gate = gate_close(donor);
  Span dirty = free_and_remember(new_block(12 * MiB));
  use_stream(getStreamFromPool(false, 0));
  Block *borrowed = new_block(24 * MiB);
  CHECK(!overlaps(borrowed, dirty));
  /* Only what was asked for is gone, so the donor need not grow either. */
  Block *kept = new_block_on(donor, 12 * MiB), *rest = new_block_on(donor, 24 * MiB);
  CHECK_EQUAL(device_stats(0).reserved, 60 * MiB);
  gate_open(gate);
  THCDevice_synchronize(0);
  free_block(borrowed), free_block(kept), free_block(rest);
}

/* The gate opens only after the request has returned, and the late write must not reach the new block. */
static void check_handed_over_in_stream_order(THCStream *user, Block *block, size_t bytes) {
  FAIL_IF_STUCK();
  Gate *gate = gate_close(user);
  use_stream(user);
  THCudaIntStorage_fill(NULL, block, -1);
  free_block(block);
  use_stream(getStreamFromPool(false, 0));
  Block *next = new_filled(bytes, 7);
  CHECK(!THCStream_query(NULL));
  gate_open(gate);
  THCDevice_synchronize(0);
  CHECK_EQUAL(count_wrong(next, 7), 0);
  CHECK_EQUAL(THCCachingAllocator_hostWaits(0), 0);
  free_block(next);
}

TEST(under_a_limit_the_stream_waits_for_a_donor_and_the_host_goes_on) {
  THCStream *donor = getStreamFromPool(false, 0);
  THCCachingAllocator_setLimit(0, 32 * MiB);
  check_handed_over_in_stream_order(donor, new_block_on(donor, 24 * MiB), 20 * MiB);
}

TEST(under_a_limit_the_stream_waits_for_a_pending_block_and_the_host_goes_on) {
  THCCachingAllocator_setLimit(0, 32 * MiB);
  check_handed_over_in_stream_order(getStreamFromPool(false, 0), new_block(24 * MiB), 20 * MiB);
}

static int loaders_stop, loaders_refusals;

static void *load(void *unused) {
  THCStream *own = use_new_stream(), *consumer = new_stream();
  (void)unused;
  THCStream_retain(own);
  while (!__atomic_load_n(&loaders_stop, __ATOMIC_ACQUIRE)) {
    void *batch;
    use_stream(own);
    if (THCudaMalloc(NULL, &batch, 3 * MiB) != cudaSuccess) {
      __atomic_fetch_add(&loaders_refusals, 1, __ATOMIC_RELAXED);
      continue;
    }
    use_stream(consumer);
    THC_sleep(NULL, 50000);
    THCCachingAllocator_recordStream(batch, consumer);
    THCudaFree(NULL, batch);
    usleep(20);
  }
  THCStream_synchronize(consumer);
  THCStream_free(own);
  THCStream_free(consumer);
  return NULL;
}

TEST(other_threads_cannot_starve_a_request_that_fits) {
  pthread_t loaders[3];
  THCCachingAllocator_setLimit(0, 96 * MiB);
  for (int index = 0; index < 3; index++) CHECK(pthread_create(&loaders[index], NULL, load, NULL) == 0);
  for (size_t turn = 0; turn < 20; turn++) {
    usleep(5000);
    free_block(new_block((40 + 2 * turn) * MiB));
  }
  __atomic_store_n(&loaders_stop, 1, __ATOMIC_RELEASE);
  for (int index = 0; index < 3; index++) pthread_join(loaders[index], NULL);
  CHECK_EQUAL(loaders_refusals, 0);
}

TEST(a_thread_that_launches_faster_than_its_stream_runs_is_held_back) {
  if (on_gpu()) skip("the depth of a queue is the driver's affair");
  THCEvent *first_done = THCEvent_new(0);
  THCStream *stream = use_new_stream();
  bool was_held = false;
  /* The host backend lets go of it if the stream stands still, which a loaded machine can cause. */
  for (int attempt = 0; attempt < 10 && !was_held; attempt++) {
    THC_sleep(NULL, LONG_WAIT_CYCLES / 4);
    THCEvent_record(first_done, stream);
    for (int launch = 0; launch < 3000; launch++) THC_sleep(NULL, 1);
    was_held = THCEvent_query(first_done);
    THCStream_synchronize(stream);
  }
  CHECK(was_held);
  THCEvent_free(first_done);
}

static void *outgrow_the_cache(void *unused) {
  (void)unused;
  free_block(new_block_on(getStreamFromPool(false, 0), 20 * MiB));
  return NULL;
}

TEST(a_request_waits_for_the_memory_that_another_thread_is_giving_back) {
  THCStream *busy;
  Block *blocks[5];
  pthread_t thread;
  Gate *gate;
  /* Only segments are outgrown. */
  setenv("THC_ALLOCATOR", "caching", 1);
  FAIL_IF_STUCK();
  THCCachingAllocator_setLimit(0, 96 * MiB);
  use_stream(busy = getStreamFromPool(false, 0));
  for (int index = 0; index < 5; index++) blocks[index] = new_block(16 * MiB);
  gate = gate_close(busy);
  for (int index = 0; index < 5; index++) free_block(blocks[index]);
  CHECK(pthread_create(&thread, NULL, outgrow_the_cache, NULL) == 0);
  while (THCCachingAllocator_hostWaits(0) == 0) usleep(1000);
  usleep(10000);
  gate_open_after(gate, HOLD_MILLISECONDS);
  free_block(new_block_on(getStreamFromPool(false, 0), 40 * MiB));
  CHECK(pthread_join(thread, NULL) == 0);
}

static void *serve_on_the_per_thread_stream(void *unused) {
  THCStream *own = THCStream_wrap((cudaStream_t)2, 0);
  (void)unused;
  use_stream(own);
  free_block(new_filled(24 * MiB, 1));
  THCStream_synchronize(own);
  THCStream_free(own);
  return NULL;
}

TEST(the_memory_of_an_ended_threads_stream_is_reused) {
  for (int request = 0; request < 12; request++) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, serve_on_the_per_thread_stream, NULL) == 0 && pthread_join(thread, NULL) == 0);
  }
  CHECK_AT_MOST(device_stats(0).peakReserved, 48 * MiB);
}
