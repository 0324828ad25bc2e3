/* Pages that have two addresses for a while. valgrind cannot map memory twice. */
#include <pthread.h>

#include "blocks.h"

TEST(a_block_grows_by_moving_its_pages_when_there_is_no_room_for_a_copy) {
  setenv("THC_ALLOCATOR", "expandable", 1);
  THCCachingAllocator_setLimit(0, 64 * MiB);
  Block *before = new_filled(3 * MiB, 1), *block = new_filled(40 * MiB, 2), *behind = new_filled(3 * MiB, 3);
  THCudaIntStorage_resizeBytes(NULL, block, 50 * MiB);
  CHECK_EQUAL(count_wrong_in(block, 40 * MiB, 2), 0);
  THCudaIntStorage_fill(NULL, block, 4);
  CHECK_EQUAL(count_wrong(before, 1) + count_wrong(behind, 3) + count_wrong(block, 4), 0);
  free_block(before), free_block(block), free_block(behind);
  THCCachingAllocator_emptyCache();
  CHECK_EQUAL(device_stats(0).reserved, 0);
}

TEST(scattered_pages_of_a_busy_stream_serve_a_request_with_no_wait_on_the_host) {
  Block *blocks[4];
  setenv("THC_ALLOCATOR", "expandable", 1);
  THCStream *donor = getStreamFromPool(false, 0);
  FAIL_IF_STUCK();
  use_stream(donor);
  THCCachingAllocator_setLimit(0, 16 * MiB);
  for (int index = 0; index < 4; index++) blocks[index] = new_filled(4 * MiB, index);
  Gate *gate = gate_close(donor);
  for (int index = 0; index < 4; index += 2) {
    THCudaIntStorage_fill(NULL, blocks[index], -1);
    free_block(blocks[index]);
  }
  use_stream(getStreamFromPool(false, 0));
  Block *both = new_filled(8 * MiB, 7);
  gate_open(gate);
  THCDevice_synchronize(0);
  CHECK_EQUAL(count_wrong(both, 7) + count_wrong(blocks[1], 1) + count_wrong(blocks[3], 3), 0);
  free_block(both), free_block(blocks[1]), free_block(blocks[3]);
}

enum { MOVERS = 4, ROUNDS = 3000, PIECES = 8 };
#define PIECE_BYTES (2 * MiB)

static pthread_barrier_t all_hold_their_share;

static int by_address(const void *left, const void *right) {
  return span_of(*(Block *const *)left).start < span_of(*(Block *const *)right).start ? -1 : 1;
}

/* With no room to spare, half of its share can be had in one block only by mapping scattered pages side by side. */
static void *move_pages(void *unused) {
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

/* Provokes the race of Note: moves and unmaps. As a failed move falls back to fresh pages, this sees only a refusal or a
   crash. tests/host/moves.rs checks the order of the calls. */
TEST(threads_can_move_and_unmap_pages_at_once) {
  pthread_t threads[MOVERS];
  setenv("THC_ALLOCATOR", "expandable", 1);
  THCCachingAllocator_setLimit(0, MOVERS * PIECES * PIECE_BYTES);
  CHECK(pthread_barrier_init(&all_hold_their_share, NULL, MOVERS) == 0);
  for (int index = 0; index < MOVERS; index++) CHECK(pthread_create(&threads[index], NULL, move_pages, NULL) == 0);
  for (int index = 0; index < MOVERS; index++) pthread_join(threads[index], NULL);
  CHECK(device_stats(0).driverAllocations > ROUNDS);
  THCCachingAllocator_emptyCache();
  CHECK_EQUAL(device_stats(0).reserved, 0);
}
