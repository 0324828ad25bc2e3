/* Short-lived threads allocate, resize, and free each other's blocks. Every block carries a tag that must survive. */
#include <pthread.h>

#include "blocks.h"

enum { THREADS = 6, GENERATIONS = 6, STEPS = 80, SHARED_SLOTS = 16 };
#define LARGEST_BYTES (2 * MiB)

typedef struct Parcel {
  Block *block;
  int tag;
  /* Follows the fill. */
  THCEvent *ready;
} Parcel;

static Parcel *shared[SHARED_SLOTS];
static int last_tag;

static size_t any_size(unsigned *seed) {
  size_t most_bytes = rand_r(seed) % 4 ? 16 * KiB : LARGEST_BYTES;
  return 4 + 4 * (rand_r(seed) % (most_bytes / 4));
}

static Parcel *pack(unsigned *seed) {
  Parcel *parcel = malloc(sizeof *parcel);
  parcel->block = new_block(any_size(seed));
  if (rand_r(seed) % 4 == 0) THCudaIntStorage_resizeBytes(NULL, parcel->block, (ptrdiff_t)any_size(seed));
  parcel->tag = __atomic_add_fetch(&last_tag, 1, __ATOMIC_RELAXED);
  THCudaIntStorage_fill(NULL, parcel->block, parcel->tag);
  parcel->ready = THCEvent_new(0);
  THCEvent_record(parcel->ready, NULL);
  return parcel;
}

static void unpack(Parcel *parcel, bool check) {
  if (parcel == NULL) return;
  THCEvent_block(parcel->ready, NULL);
  if (check) CHECK_EQUAL(count_wrong(parcel->block, parcel->tag), 0);
  /* Still queued at the free, this would spoil the tag of an owner that came too early. */
  THC_sleep(NULL, 20000);
  THCudaIntStorage_fill(NULL, parcel->block, -1);
  free_block(parcel->block);
  THCEvent_free(parcel->ready);
  free(parcel);
}

static void *work(void *number) {
  unsigned seed = (unsigned)(uintptr_t)number;
  THCStream *lasting = seed % 3 == 0 ? THCStream_defaultStream(0) : getStreamFromPool(false, 0);
  THCStream *stream = seed % 3 == 1 ? new_stream() : lasting;
  use_stream(stream);
  THCStream_free(stream);
  for (int step = 0; step < STEPS; step++) {
    Parcel *parcel = pack(&seed);
    if (rand_r(&seed) % 2) {
      parcel = __atomic_exchange_n(&shared[rand_r(&seed) % SHARED_SLOTS], parcel, __ATOMIC_ACQ_REL);
    }
    /* A check waits for the stream, and on a GPU that others use each wait can take milliseconds. */
    unpack(parcel, rand_r(&seed) % (on_gpu() ? 8 : 2) == 0);
    if (rand_r(&seed) % 400 == 0) THCCachingAllocator_emptyCache();
  }
  return NULL;
}

static void run_generations(void) {
  for (uintptr_t generation = 0; generation < GENERATIONS; generation++) {
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++) {
      CHECK(pthread_create(&threads[index], NULL, work, (void *)(generation * THREADS + index)) == 0);
    }
    for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
  }
  for (int slot = 0; slot < SHARED_SLOTS; slot++) unpack(shared[slot], true);
  CHECK_EQUAL(device_stats(0).allocated, 0);
  THCCachingAllocator_emptyCache();
  CHECK_EQUAL(device_stats(0).reserved, 0);
}

TEST(threads_free_each_others_blocks) { run_generations(); }

TEST(threads_free_each_others_blocks_under_a_tight_limit) {
  /* Far above what is live at any time, but below what the streams would cache if left alone. */
  THCCachingAllocator_setLimit(0, 36 * MiB);
  run_generations();
  CHECK_AT_MOST(device_stats(0).peakReserved, 36 * MiB);
}

static void *take_turns(void *unused) {
  use_stream(getStreamFromPool(false, 0));
  for (int turn = 0; turn < 300; turn++) {
    Block *block = new_block(turn % 3 ? 2 * MiB : 4 * KiB);
    THCudaIntStorage_setAsync(NULL, block, 0, turn);
    free_block(block);
  }
  return unused;
}

TEST(no_request_fails_while_the_limit_has_a_page_for_each_thread) {
  pthread_t threads[THREADS];
  THCCachingAllocator_setLimit(0, THREADS * 2 * MiB);
  for (int index = 0; index < THREADS; index++) CHECK(pthread_create(&threads[index], NULL, take_turns, NULL) == 0);
  for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
  CHECK_AT_MOST(device_stats(0).peakReserved, THREADS * 2 * MiB);
}

static int loaders_must_stop;

/* Has one block live at most, and hands each to a busy stream. */
static void *feed_a_busy_stream(void *unused) {
  THCStream *own = new_stream(), *busy = new_stream();
  for (int turn = 1; !__atomic_load_n(&loaders_must_stop, __ATOMIC_RELAXED); turn++) {
    Block *block = new_block_on(own, 4 * MiB);
    use_stream(busy);
    THC_sleep(NULL, 20000);
    free_block(block);
    /* A GPU's queue is finite, and the host backend's is not. */
    if (turn % 64 == 0) THCStream_synchronize(busy);
  }
  THCStream_free(own), THCStream_free(busy);
  return unused;
}

TEST(a_large_request_is_served_while_threads_keep_the_limit_full) {
  pthread_t threads[3];
  FAIL_IF_STUCK();
  THCCachingAllocator_setLimit(0, 64 * MiB);
  for (int index = 0; index < 3; index++) CHECK(pthread_create(&threads[index], NULL, feed_a_busy_stream, NULL) == 0);
  for (int request = 0; request < 10; request++) {
    usleep(10000);
    free_block(new_block(32 * MiB));
  }
  __atomic_store_n(&loaders_must_stop, 1, __ATOMIC_RELAXED);
  for (int index = 0; index < 3; index++) pthread_join(threads[index], NULL);
  CHECK_AT_MOST(device_stats(0).peakReserved, 64 * MiB);
}

static pthread_barrier_t barrier;

static void *cache_small_blocks(void *stay) {
  Block *blocks[8];
  for (int index = 0; index < 8; index++) blocks[index] = new_block(MiB / 2);
  for (int index = 0; index < 8; index++) free_block(blocks[index]);
  for (int wait = 0; stay != NULL && wait < 2; wait++) pthread_barrier_wait(&barrier);
  return NULL;
}

TEST(threads_that_exit_leave_their_cached_blocks_to_others) {
  for (int index = 0; index < 100; index++) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, cache_small_blocks, NULL) == 0 && pthread_join(thread, NULL) == 0);
  }
  CHECK_EQUAL(device_stats(0).peakReserved, 4 * MiB);
}

TEST(a_sleeping_threads_cached_blocks_are_taken_when_needed) {
  THCCachingAllocator_setLimit(0, 4 * MiB);
  pthread_barrier_init(&barrier, NULL, 2);
  for (int by_request = 0; by_request < 2; by_request++) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, cache_small_blocks, &barrier) == 0);
    pthread_barrier_wait(&barrier);
    if (by_request) free_block(new_block(4 * MiB));
    THCCachingAllocator_emptyCache();
    CHECK_EQUAL(device_stats(0).reserved, 0);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
  }
}
