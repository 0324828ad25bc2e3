/* A classic state that chose no allocator has cudaMalloc and cudaFree, as far as it can see. */
#include "blocks.h"
#include "states.h"

static THCState *plain_state(void) {
  unsetenv("THC_ALLOCATOR");
  return new_classic_state(false);
}

static Block *new_plain(THCState *state, size_t bytes) { return THCudaIntStorage_newWithSize(state, (ptrdiff_t)bytes / 4); }

TEST(it_is_not_the_cache_unless_that_is_set) {
  THCState *state = plain_state();
  THCDeviceAllocator *table = THCState_getDeviceAllocator(state);
  CHECK(table != THCCachingAllocator_get() && !table->emptyCache && !table->cacheInfo && !table->realloc);
  CHECK(THCState_getDeviceAllocator(NULL) == THCCachingAllocator_get());
  end_state(state);
}

TEST(the_setting_gives_such_a_state_the_cache) {
  THCState *state;
  setenv("THC_ALLOCATOR", "caching", 1);
  state = new_classic_state(false);
  CHECK(THCState_getDeviceAllocator(state) == THCCachingAllocator_get());
  end_state(state);
}

TEST(each_way_to_free_waits_for_every_stream) {
  THCState *state = plain_state();
  THCDeviceAllocator *table = THCState_getDeviceAllocator(state);
  THCStream *unannounced = getStreamFromPool(false, 0);
  for (int way = 0; way < 4; way++) {
    Block *block = new_plain(state, 4 * KiB);
    void *raw;
    THCudaCheck(THCudaMalloc(state, &raw, MiB));
    gate_open_after(gate_close(unannounced), HOLD_MILLISECONDS);
    if (way == 0) THCudaIntStorage_free(state, block), block = NULL;
    if (way == 1) THCudaIntStorage_resize(state, block, 1);
    if (way == 2) THCudaCheck(THCudaFree(state, raw)), raw = NULL;
    if (way == 3) THCudaCheck(table->free(table->state, raw)), raw = NULL;
    CHECK(THCStream_query(unannounced));
    THCudaIntStorage_free(state, block);
    THCudaCheck(THCudaFree(state, raw));
  }
  end_state(state);
}

TEST(a_freed_block_serves_only_a_request_of_its_size) {
  THCState *state = plain_state();
  Span first = free_and_remember(new_plain(state, MiB));
  Block *smaller = new_plain(state, MiB - 4), *same = new_plain(state, MiB);
  CHECK(!overlaps(smaller, first) && span_of(same).start == first.start);
  CHECK(device_stats(0).driverAllocations == 2 && device_stats(0).allocated == 2 * MiB);
  free_block(smaller), free_block(same);
  end_state(state);
  CHECK_EQUAL(device_stats(0).reserved, 0);
}

TEST(at_most_256_MiB_are_kept) {
  THCState *state = plain_state();
  for (size_t bytes = 60 * MiB; bytes < 70 * MiB; bytes += MiB) free_block(new_plain(state, bytes));
  CHECK(device_stats(0).reserved > 0);
  CHECK_AT_MOST(device_stats(0).reserved, 256 * MiB);
  THCCachingAllocator_emptyCache();
  free_block(new_plain(state, 257 * MiB));
  CHECK_EQUAL(device_stats(0).reserved, 0);
  end_state(state);
}

TEST(it_shares_the_limit_with_the_cache_and_either_makes_room) {
  THCState *state = plain_state();
  size_t before, after, total;
  THCCachingAllocator_setLimit(0, 64 * MiB);
  THCudaCheck(THCudaMemGetInfo(state, &before, &total));
  free_block(new_plain(state, 40 * MiB));
  THCudaCheck(THCudaMemGetInfo(state, &after, &total));
  CHECK(before == 64 * MiB && after == before);
  free_block(new_block(50 * MiB));
  free_block(new_plain(state, 60 * MiB));
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, new_plain(state, 65 * MiB));
  end_state(state);
}

TEST(a_second_free_is_an_error) {
  THCState *state = plain_state();
  void *raw;
  THCudaCheck(THCudaMalloc(state, &raw, KiB));
  THCudaCheck(THCudaFree(state, raw));
  CHECK_EQUAL(THCudaFree(state, raw), cudaErrorInvalidDevicePointer);
  end_state(state);
}

TEST(a_free_waits_for_a_peer_that_the_program_may_have_given_access) {
  THCState *state;
  THCStream *peers;
  Block *block;
  require_two_devices();
  if (on_gpu()) skip("the devices may be no peers");
  state = plain_state(), peers = getStreamFromPool(false, 1), block = new_plain(state, KiB);
  gate_open_after(gate_close(peers), HOLD_MILLISECONDS);
  free_block(block);
  CHECK(THCStream_query(peers));
  end_state(state);
}
