/* What mapped pages can do and segments cannot, and the other way round. */
#include <pthread.h>
#include <sys/resource.h>

#include "blocks.h"

static void choose_expandable(void) { setenv("THC_ALLOCATOR", "expandable", 1); }

TEST(getBaseAllocation_is_refused_and_names_the_setting) {
  choose_expandable();
  Block *block = new_block(3 * MiB);
  size_t bytes = 1;
  CHECK_FAILS(THC_ERROR_STATE, "", CHECK(THCCachingAllocator_getBaseAllocation(block->data, &bytes) == NULL));
  CHECK_CONTAINS(THC_lastErrorMessage(), "THC_ALLOCATOR=caching");
  CHECK_EQUAL(bytes, 1);
  free_block(block);
}

TEST(getBaseAllocation_is_given_when_the_user_has_turned_the_cache_off) {
  setenv("THC_ALLOCATOR", "driver", 1);
  THCCachingAllocator_setDefaults(true, 0);
  Block *block = new_block(3 * MiB);
  CHECK(THCCachingAllocator_getBaseAllocation(block->data, NULL) == block->data);
  free_block(block);
}

TEST(borrowed_memory_can_grow_after_its_former_owner_has) {
  choose_expandable();
  THCStream *first = new_stream(), *second = new_stream();
  free_block(new_block_on(first, 32 * MiB));
  THCDevice_synchronize(-1);
  use_stream(second);
  Block *borrowed = new_block(32 * MiB);
  new_block_on(first, 32 * MiB);
  free_block(borrowed);
  new_block(64 * MiB);
  CHECK_EQUAL(device_stats(0).reserved, 96 * MiB);
}

TEST(a_small_request_does_not_take_the_memory_of_every_busy_stream) {
  choose_expandable();
  THCStream *streams[] = {new_stream(), new_stream()};
  Span spans[2];
  free_block(new_block(4 * KiB));
  Gate *gates[] = {gate_close(streams[0]), gate_close(streams[1])};
  for (int turn = 0; turn < 4; turn++) {
    use_stream(streams[turn % 2]);
    spans[turn % 2] = free_and_remember(new_block((size_t)(1 + turn / 2) * 32 * MiB));
  }
  gate_open(gates[0]), gate_open(gates[1]);
  THCDevice_synchronize(-1);
  use_new_stream();
  int donor = overlaps(new_block(2 * MiB), spans[1]);
  CHECK(!overlaps(new_block_on(streams[donor], 64 * MiB), spans[!donor]));
}

TEST(a_limit_on_address_space_does_not_refuse_everything) {
  const struct rlimit limit = {16 * GiB, 16 * GiB};
  /* The CUDA driver needs more addresses than this to start. */
  setenv("THC_BACKEND", "host", 1);
  setenv("THC_HOST_MEMORY", "64GiB", 1);
  choose_expandable();
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
  check_that_work_runs();
}

TEST(neighbours_from_separate_growths_merge) {
  choose_expandable();
  Block *first = new_block(12 * MiB), *second = new_block(12 * MiB);
  free_block(first);
  free_block(second);
  Block *both = new_filled(24 * MiB, 1);
  CHECK_EQUAL(device_stats(0).reserved, 24 * MiB);
  CHECK_EQUAL(count_wrong(both, 1), 0);
  free_block(both);
}

TEST(idle_pages_between_live_blocks_move_to_where_they_are_needed) {
  enum { COUNT = 8 };
  Block *blocks[COUNT];
  choose_expandable();
  THCCachingAllocator_setLimit(0, COUNT * 4 * MiB);
  for (int index = 0; index < COUNT; index++) blocks[index] = new_filled(4 * MiB, index);
  for (int index = 0; index < COUNT; index += 2) free_block(blocks[index]);
  check_new_block_stays_whole(COUNT / 2 * 4 * MiB);
  for (int index = 1; index < COUNT; index += 2) {
    CHECK_EQUAL(count_wrong(blocks[index], index), 0);
    free_block(blocks[index]);
  }
}

TEST(pages_do_not_move_under_running_work) {
  choose_expandable();
  THCCachingAllocator_setLimit(0, 12 * MiB);
  THCStream *stream = getStreamFromPool(false, 0);
  use_stream(stream);
  Block *hole = new_block(4 * MiB), *live = new_block(4 * MiB);
  write_late(stream, hole);
  free_block(hole);
  check_new_block_stays_whole(8 * MiB);
  free_block(live);
}

TEST(emptyCache_keeps_the_pages_that_a_live_block_touches) {
  choose_expandable();
  Block *before = new_block(5 * MiB), *live = new_filled(2 * MiB, 6), *after = new_block(9 * MiB);
  free_block(before);
  free_block(after);
  THCCachingAllocator_emptyCache();
  CHECK_EQUAL(device_stats(0).reserved, 4 * MiB);
  check_new_block_stays_whole(5 * MiB);
  CHECK_EQUAL(count_wrong(live, 6), 0);
  free_block(live);
}

TEST(a_block_at_the_end_of_the_range_grows_in_place_up_to_the_limit) {
  choose_expandable();
  THCCachingAllocator_setLimit(0, 32 * MiB);
  Block *block = new_filled(3 * MiB, 1);
  int *data = block->data;
  for (size_t bytes = 5 * MiB; bytes <= 32 * MiB; bytes += 9 * MiB) {
    THCudaIntStorage_resizeBytes(NULL, block, (ptrdiff_t)bytes);
    CHECK(block->data == data);
    THCudaIntStorage_set(NULL, block, block->size - 1, 2);
  }
  CHECK_EQUAL(count_wrong_in(block, 3 * MiB, 1), 0);
  CHECK_EQUAL(device_stats(0).peakReserved, 32 * MiB);
  free_block(block);
}

TEST(a_peer_reaches_pages_mapped_before_and_after_it_got_access) {
  choose_expandable();
  require_two_devices();
  Block *blocks[2] = {new_filled(3 * MiB, 1), NULL};
  if (!THCState_getPeerToPeerAccess(NULL, 1, 0)) skip("the devices are not peers");
  blocks[1] = new_filled(3 * MiB, 2);
  THCDevice_set(1);
  THCudaLongStorage *converted = THCudaLongStorage_newWithSize(NULL, blocks[0]->size);
  Block *copy = new_block(3 * MiB);
  for (int index = 0; index < 2; index++) {
    THCudaLongStorage_copyCudaInt(NULL, converted, blocks[index]);
    CHECK_EQUAL(THCudaLongStorage_get(NULL, converted, converted->size - 1), index + 1);
    THCudaIntStorage_copy(NULL, copy, blocks[index]);
    CHECK_EQUAL(count_wrong(copy, index + 1), 0);
    free_block(blocks[index]);
  }
  THCudaLongStorage_free(NULL, converted);
  free_block(copy);
  THCCachingAllocator_emptyCache();
  CHECK_EQUAL(device_stats(0).reserved + device_stats(1).reserved, 0);
}

enum { TRADERS = 4, ROUNDS = 100, PIECES = 8 };
#define PIECE_BYTES (2 * MiB)

static pthread_barrier_t all_hold_their_share;

static int by_address(const void *left, const void *right) {
  return span_of(*(Block *const *)left).start < span_of(*(Block *const *)right).start ? -1 : 1;
}

/* With no room to spare, half of its share can be had in one block only in exchange for scattered pages. */
static void *exchange_pages(void *unused) {
  Block *pieces[PIECES];
  (void)unused;
  use_new_stream();
  for (int index = 0; index < PIECES; index++) pieces[index] = new_block(PIECE_BYTES);
  for (int round = 0; round < ROUNDS; round++) {
    pthread_barrier_wait(&all_hold_their_share);
    qsort(pieces, PIECES, sizeof *pieces, by_address);
    for (int index = 0; index < PIECES; index += 2) free_block(pieces[index]);
    Block *half = new_block(PIECES / 2 * PIECE_BYTES);
    THC_sleep(NULL, 200000);
    free_block(half);
    for (int index = 0; index < PIECES; index += 2) pieces[index] = new_block(PIECE_BYTES);
  }
  for (int index = 0; index < PIECES; index++) free_block(pieces[index]);
  return NULL;
}

TEST(threads_can_unmap_and_map_pages_at_once) {
  pthread_t threads[TRADERS];
  setenv("THC_ALLOCATOR", "expandable", 1);
  THCCachingAllocator_setLimit(0, TRADERS * PIECES * PIECE_BYTES);
  CHECK(pthread_barrier_init(&all_hold_their_share, NULL, TRADERS) == 0);
  for (int index = 0; index < TRADERS; index++) CHECK(pthread_create(&threads[index], NULL, exchange_pages, NULL) == 0);
  for (int index = 0; index < TRADERS; index++) pthread_join(threads[index], NULL);
  CHECK(device_stats(0).driverAllocations > ROUNDS);
  THCCachingAllocator_emptyCache();
  CHECK_EQUAL(device_stats(0).reserved, 0);
}
