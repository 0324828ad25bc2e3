/* While one thread waits, for the free mutex or for a stream, the others go on allocating. */
#include <pthread.h>

#include "blocks.h"
#include "states.h"

typedef struct Waiter {
  void (*body)(void);
  pthread_t thread;
  int done;
} Waiter;

static void *run_waiter(void *data) {
  Waiter *waiter = data;
  waiter->body();
  __atomic_store_n(&waiter->done, 1, __ATOMIC_RELEASE);
  return NULL;
}

static void start(Waiter *waiter) {
  FAIL_IF_STUCK();
  CHECK(pthread_create(&waiter->thread, NULL, run_waiter, waiter) == 0);
}

/* Gives the waiter time to reach its wait, in which it must stay. */
static void allocate_meanwhile(Waiter *waiter, size_t bytes) {
  for (int turn = 0; turn < 200; turn++) {
    for (int repeat = 0; repeat < 20; repeat++) free_block(new_block(bytes));
    CHECK(device_stats(0).reserved > 0);
    usleep(500);
  }
  CHECK(!__atomic_load_n(&waiter->done, __ATOMIC_ACQUIRE));
}

static void check_waits_for_the_free_mutex(void (*body)(void)) {
  Waiter waiter = {.body = body};
  pthread_mutex_t *mutex = THCCachingAllocator_getCudaFreeMutex();
  CHECK(pthread_mutex_lock(mutex) == 0);
  start(&waiter);
  allocate_meanwhile(&waiter, 4 * KiB);
  allocate_meanwhile(&waiter, 3 * MiB);
  CHECK(pthread_mutex_unlock(mutex) == 0);
  pthread_join(waiter.thread, NULL);
  CHECK(pthread_mutex_trylock(mutex) == 0 && pthread_mutex_unlock(mutex) == 0);
}

TEST(emptyCache_takes_the_free_mutex_and_no_lock_that_others_need) {
  free_block(new_block(50 * MiB));
  Block *neighbour = new_block(4 * KiB);
  check_waits_for_the_free_mutex(THCCachingAllocator_emptyCache);
  free_block(neighbour);
}

static void free_all_that_is_not_in_the_device_cache(void) {
  THCState *plain = new_classic_state(false);
  THCudaIntStorage_free(plain, THCudaIntStorage_newWithAllocator(plain, 1, NULL, NULL));
  THCudaHostFree(plain, THCudaHostAlloc(plain, MiB));
  THCUVAAllocator.free(NULL, THCUVAAllocator.malloc(NULL, MiB));
  THCCachingHostAllocator.free(NULL, THCCachingHostAllocator.malloc(NULL, MiB));
  THCCachingHostAllocator_emptyCache();
  THCState_free(plain);
}

TEST(no_other_free_takes_the_free_mutex) {
  Waiter waiter = {.body = free_all_that_is_not_in_the_device_cache};
  CHECK(pthread_mutex_lock(THCCachingAllocator_getCudaFreeMutex()) == 0);
  free_all_that_is_not_in_the_device_cache();
  start(&waiter);
  CHECK(pthread_join(waiter.thread, NULL) == 0 && pinned_stats().reserved == 0);
}

TEST(the_holder_of_the_free_mutex_gets_an_error_where_the_cache_would_free) {
  FAIL_IF_STUCK();
  THCCachingAllocator_setLimit(0, 64 * MiB);
  free_block(new_block(50 * MiB));
  CHECK(pthread_mutex_lock(THCCachingAllocator_getCudaFreeMutex()) == 0);
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, new_block(65 * MiB));
  CHECK_FAILS(THC_ERROR_STATE, "the cache cannot give memory back", THCCachingAllocator_emptyCache());
  CHECK(pthread_mutex_unlock(THCCachingAllocator_getCudaFreeMutex()) == 0);
  free_block(new_block(60 * MiB));
}

TEST(the_holder_of_the_free_mutex_can_allocate_and_free) {
  FAIL_IF_STUCK();
  CHECK(pthread_mutex_lock(THCCachingAllocator_getCudaFreeMutex()) == 0);
  check_that_work_runs();
  CHECK(pthread_mutex_unlock(THCCachingAllocator_getCudaFreeMutex()) == 0);
}

TEST(hits_go_on_while_emptyCache_waits_for_a_stream) {
  THCStream *stalled = getStreamFromPool(false, 0);
  use_stream(getStreamFromPool(false, 0));
  free_block(new_block(50 * MiB));
  free_block(new_block(4 * KiB));
  Gate *gate = gate_close(stalled);
  Waiter waiter = {.body = THCCachingAllocator_emptyCache};
  start(&waiter);
  allocate_meanwhile(&waiter, 4 * KiB);
  allocate_meanwhile(&waiter, 50 * MiB);
  gate_open(gate);
  pthread_join(waiter.thread, NULL);
}

static THCStream *requester;

static void request_60_MiB(void) { free_block(new_block_on(requester, 60 * MiB)); }

TEST(hits_go_on_while_another_request_waits_for_memory) {
  THCStream *stalled = getStreamFromPool(false, 0);
  use_stream(getStreamFromPool(false, 0));
  requester = getStreamFromPool(false, 0);
  Block *neighbour = new_block(4 * KiB);
  /* No stream can be made to wait for another thread's own, so the host has to. */
  THCDeviceAllocator *table = THCCachingAllocator_get();
  void *block;
  THCudaCheck(table->malloc(table->state, &block, 60 * MiB, (cudaStream_t)2));
  THCCachingAllocator_setLimit(0, device_stats(0).reserved);
  Gate *gate = gate_close(stalled);
  THCudaCheck(table->free(table->state, block));
  Waiter waiter = {.body = request_60_MiB};
  start(&waiter);
  allocate_meanwhile(&waiter, 4 * KiB);
  gate_open(gate);
  pthread_join(waiter.thread, NULL);
  free_block(neighbour);
}

TEST(a_request_that_waits_for_a_stalled_stream_holds_up_no_other) {
  THCStream *stalled = getStreamFromPool(false, -1), *brief = getStreamFromPool(false, -1);
  Block *large, *lesser;
  Gate *gate;
  Waiter waiter = {.body = request_60_MiB};
  requester = THCStream_defaultStream(-1);
  THCCachingAllocator_setLimit(-1, 100 * MiB);
  use_stream(getStreamFromPool(false, -1));
  large = new_block(60 * MiB);
  lesser = new_block(36 * MiB);
  gate = gate_close(stalled);
  THCudaIntStorage_recordStream(NULL, large, stalled);
  free_block(large);
  start(&waiter);
  usleep(50000);
  write_late(brief, lesser);
  free_block(lesser);
  free_block(new_block(36 * MiB));
  gate_open(gate);
  CHECK(pthread_join(waiter.thread, NULL) == 0);
}
