/* What THC's caches promised to the programs that chose them. */
#include "blocks.h"
#include "states.h"

static THCState *legacy_state(void) {
  unsetenv("THC_ALLOCATOR");
  FAIL_IF_STUCK();
  return new_classic_state(true);
}

/* Whether a block that an idle stream has freed goes to another. */
static bool is_lent(size_t bytes) {
  Span freed = free_and_remember(new_block_on(getStreamFromPool(false, 0), bytes));
  Block *block;
  bool lent;
  THCDevice_synchronize(0);
  block = new_block_on(getStreamFromPool(false, 0), bytes);
  lent = overlaps(block, freed);
  free_block(block);
  return lent;
}

TEST(with_room_a_freed_block_stays_with_its_stream) {
  THCState *state = legacy_state();
  CHECK(!is_lent(8 * MiB) && !is_lent(4 * KiB));
  end_state(state);
}

TEST(new_code_lends_it) {
  unsetenv("THC_ALLOCATOR");
  CHECK(is_lent(8 * MiB));
}

TEST(so_does_a_legacy_program_under_the_setting) {
  THCState *state;
  setenv("THC_ALLOCATOR", "caching", 1);
  state = new_classic_state(true);
  CHECK(is_lent(8 * MiB));
  end_state(state);
}

TEST(without_room_it_passes_on_after_all_work_of_the_device) {
  THCState *state = legacy_state();
  THCStream *unannounced = getStreamFromPool(false, 0);
  THCCachingAllocator_setLimit(0, 10 * MiB);
  free_block(new_block_on(getStreamFromPool(false, 0), 8 * MiB));
  gate_open_after(gate_close(unannounced), HOLD_MILLISECONDS);
  free_block(new_block_on(getStreamFromPool(false, 0), 8 * MiB));
  CHECK(THCStream_query(unannounced));
  end_state(state);
}

TEST(with_room_a_growing_request_waits_for_no_stream) {
  THCState *state = legacy_state();
  Gate *gate = gate_close(getStreamFromPool(false, 0));
  THCCachingAllocator_setLimit(0, GiB);
  for (size_t bytes = 100 * MiB; bytes <= 250 * MiB; bytes += 50 * MiB) free_block(new_block(bytes));
  CHECK_EQUAL(THCCachingAllocator_hostWaits(0), 0);
  gate_open(gate);
  end_state(state);
}

TEST(a_pinned_record_covers_work_until_the_free) {
  THCState *state = legacy_state();
  THCStream *user = getStreamFromPool(false, 0);
  void *first = THCudaHostAlloc(state, MiB), *second;
  Gate *gate;
  THCudaCheck(THCCachingHostAllocator_recordEvent(first, user));
  THCStream_synchronize(user);
  THCudaHostFree(state, THCudaHostAlloc(state, 2 * MiB));
  gate = gate_close(user);
  THCudaHostFree(state, first);
  second = THCudaHostAlloc(state, MiB);
  CHECK(second != first);
  gate_open(gate);
  THCudaHostFree(state, second);
  end_state(state);
}

/* The NULL stream writes late, and the state's current stream reads with no wait of the program's. */
static void check_host_copies_follow_the_null_stream(THCState *state) {
  for (int way = 0; way < 3; way++) {
    THCStream *current = THCStream_exchange(THCStream_defaultStream(0));
    Block *block = new_filled(4 * KiB, 1);
    int read = 0;
    THCDevice_synchronize(0);
    gate_open_after(gate_close(NULL), HOLD_MILLISECONDS);
    THCudaIntStorage_fill(NULL, block, 2);
    use_stream(current);
    THCStream_free(current);
    if (way == 0) read = THCudaIntStorage_get(state, block, 0);
    if (way == 1) THCudaIntStorage_copyToHost(state, block, 0, &read, 1);
    if (way == 2) THCudaIntStorage_set(state, block, 0, 3);
    THCDevice_synchronize(0);
    CHECK(way == 2 ? THCudaIntStorage_get(state, block, 0) == 3 : read == 2);
    free_block(block);
  }
}

TEST(host_copies_on_indexed_and_blocking_streams_follow_the_null_stream) {
  THCState *state = legacy_state();
  THCStream *blocking = THCStream_new(cudaStreamDefault);
  THCState_reserveStreams(state, 1, 1);
  THCState_setCurrentStreamIndex(state, 1);
  check_host_copies_follow_the_null_stream(state);
  THCState_setStream(state, blocking);
  check_host_copies_follow_the_null_stream(state);
  end_state(state);
  THCStream_free(blocking);
}

TEST(a_pinned_block_that_no_stream_was_recorded_on_is_reused_at_once) {
  THCState *state = legacy_state();
  THCStream *busy = getStreamFromPool(false, 0);
  void *first = THCudaHostAlloc(state, MiB), *second;
  Gate *gate = gate_close(busy);
  THCState_setStream(state, busy);
  THCudaHostFree(state, first);
  CHECK((second = THCudaHostAlloc(state, MiB)) == first);
  gate_open(gate);
  THCudaHostFree(state, second);
  end_state(state);
}
