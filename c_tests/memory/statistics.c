#include <pthread.h>

#include "blocks.h"

static void check_figures(size_t allocated, size_t pending) {
  THCMemoryStats stats = device_stats(0);
  CHECK_EQUAL(stats.allocated, allocated);
  CHECK_EQUAL(stats.pending, pending);
  CHECK_EQUAL(stats.allocated + stats.cached + stats.pending, stats.reserved);
  CHECK_EQUAL(THCCachingAllocator_currentMemoryAllocated(0), allocated);
  CHECK_EQUAL(THCCachingAllocator_maxMemoryAllocated(0), stats.peakAllocated);
  CHECK_EQUAL(THCCachingAllocator_currentMemoryCached(-1), stats.reserved);
  CHECK_EQUAL(THCCachingAllocator_maxMemoryCached(0), stats.peakReserved);
}

TEST(the_figures_follow_a_blocks_life) {
  THCStream *user = getStreamFromPool(false, 0);
  check_figures(0, 0);
  Block *tiny = new_block(4), *large = new_block(24 * MiB);
  check_figures(512 + 24 * MiB, 0);
  CHECK_EQUAL(device_stats(0).driverAllocations, 2);
  THCudaIntStorage_recordStream(NULL, large, user);
  Gate *gate = gate_close(user);
  free_block(large);
  check_figures(512, 24 * MiB);
  gate_open(gate);
  THCStream_synchronize(user);
  check_figures(512, 0);
  THCCachingAllocator_emptyCache();
  CHECK_AT_MOST(device_stats(0).reserved, 2 * MiB);
  free_block(tiny);
  THCCachingAllocator_emptyCache();
  check_figures(0, 0);
  CHECK_EQUAL(device_stats(0).reserved, 0);
  CHECK_EQUAL(device_stats(0).driverAllocations, 2);
}

TEST(cached_memory_counts_as_free) {
  size_t free_bytes, total_bytes;
  /* On a GPU, other processes change the driver's figure. */
  setenv("THC_BACKEND", "host", 1);
  Block *live = new_block(3 * MiB);
  free_block(new_block(50 * MiB));
  free_block(new_block(4 * KiB));
  CHECK_EQUAL(THCudaMemGetInfo(NULL, &free_bytes, &total_bytes), cudaSuccess);
  CHECK_EQUAL(total_bytes - free_bytes, 3 * MiB);
  free_block(live);
}

TEST(one_threads_peak_is_exact) {
  enum { SLOTS = 32 };
  Block *blocks[SLOTS] = {NULL};
  size_t live = 0, peak = 0;
  unsigned seed = 1;
  for (int step = 0; step < 2000; step++) {
    Block **slot = &blocks[rand_r(&seed) % SLOTS];
    if (*slot != NULL) live -= 4 * (*slot)->size;
    free_block(*slot);
    *slot = new_block((size_t)512 * (1 + rand_r(&seed) % (step % 2 ? 64 : 32768)));
    live += 4 * (*slot)->size;
    if (live > peak) peak = live;
  }
  check_figures(live, 0);
  CHECK_EQUAL(device_stats(0).peakAllocated, peak);
  for (int slot = 0; slot < SLOTS; slot++) free_block(blocks[slot]);
}

TEST(peaks_stay_until_they_are_reset) {
  Block *kept = new_block(12 * MiB);
  free_block(new_block(50 * MiB));
  THCCachingAllocator_emptyCache();
  CHECK_EQUAL(device_stats(0).peakAllocated, 62 * MiB);
  CHECK_EQUAL(device_stats(0).peakReserved, 62 * MiB);
  THCCachingAllocator_resetPeaks(0);
  CHECK_EQUAL(device_stats(0).peakAllocated, 12 * MiB);
  CHECK_EQUAL(device_stats(0).peakReserved, 12 * MiB);
  free_block(new_block(KiB));
  CHECK_EQUAL(device_stats(0).peakAllocated, 12 * MiB + KiB);
  free_block(kept);
}

static void *allocate_3_MiB(void *unused) {
  (void)unused;
  return new_block(3 * MiB);
}

TEST(blocks_count_though_their_thread_has_gone) {
  void *blocks[4];
  for (int index = 0; index < 4; index++) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, allocate_3_MiB, NULL) == 0 && pthread_join(thread, &blocks[index]) == 0);
  }
  check_figures(12 * MiB, 0);
  for (int index = 0; index < 4; index++) free_block(blocks[index]);
  check_figures(0, 0);
  CHECK_EQUAL(device_stats(0).peakAllocated, 12 * MiB);
}

TEST(each_device_has_its_own_figures) {
  require_two_devices();
  THCDevice_set(1);
  Block *block = new_block(12 * MiB);
  CHECK_EQUAL(device_stats(-1).allocated, 12 * MiB);
  CHECK_EQUAL(device_stats(0).peakReserved, 0);
  THCDevice_set(0);
  free_block(block);
  CHECK_EQUAL(device_stats(1).cached, 12 * MiB);
}

TEST(cacheInfo_adds_to_what_it_is_given) {
  size_t cached = 5, largest = 0;
  Block *first = new_block(12 * MiB), *between = new_block(12 * MiB), *last = new_block(30 * MiB);
  free_block(first);
  free_block(last);
  THCCachingAllocator_cacheInfo(0, &cached, &largest);
  CHECK_EQUAL(cached, 5 + 42 * MiB);
  CHECK_EQUAL(largest, 30 * MiB);
  largest = GiB;
  THCCachingAllocator_cacheInfo(0, &cached, &largest);
  CHECK_EQUAL(largest, GiB);
  free_block(between);
}

TEST(an_older_or_newer_struct_is_not_overrun) {
  struct {
    THCMemoryStats known;
    uint64_t later;
  } stats;
  Block *block = new_block(12 * MiB);
  memset(&stats, 0xff, sizeof stats);
  stats.known.structSize = offsetof(THCMemoryStats, peakAllocated);
  THCCachingAllocator_getStats(0, &stats.known);
  CHECK_EQUAL(stats.known.structSize, offsetof(THCMemoryStats, peakAllocated));
  CHECK_EQUAL(stats.known.reserved, 12 * MiB);
  CHECK(stats.known.peakAllocated == UINT64_MAX);

  /* The struct of programs that were built before it had `graphs`. */
  stats.known.structSize = 64;
  THCCachingAllocator_getStats(0, &stats.known);
  CHECK_EQUAL(stats.known.driverAllocations, 1);
  CHECK(stats.known.graphs == UINT64_MAX);

  stats.known.structSize = sizeof stats;
  THCCachingAllocator_getStats(0, &stats.known);
  CHECK_EQUAL(stats.known.driverAllocations, 1);
  CHECK(stats.later == UINT64_MAX);

  stats.known.structSize = 0;
  CHECK_REFUSED("invalid structSize", THCCachingAllocator_getStats(0, &stats.known));
  CHECK_REFUSED("invalid structSize", THCCachingHostAllocator_getStats(&stats.known));
  free_block(block);
}

TEST(growing_sizes_do_not_each_leave_a_segment_behind) {
  for (size_t bytes = 20 * MiB; bytes <= 60 * MiB; bytes += 2 * MiB) free_block(new_block(bytes));
  /* A segment for each would come to 840 MiB. */
  CHECK_AT_MOST(device_stats(0).reserved, 256 * MiB);
}
