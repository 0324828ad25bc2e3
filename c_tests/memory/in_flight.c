/* Memory follows the work in flight, and not the streams, wrappers or threads that have ever existed. */
#include <pthread.h>

#include "blocks.h"

TEST(a_pool_stream_for_each_task_keeps_memory_on_few_of_them) {
  THCStream *streams[2] = {NULL, NULL};
  Gate *gates[2] = {NULL, NULL};
  for (int task = 0; task < 200; task++) {
    Block *block;
    if (gates[task % 2]) gate_open(gates[task % 2]), THCStream_synchronize(streams[task % 2]);
    use_stream(streams[task % 2] = getStreamFromPool(false, 0));
    block = new_block(24 * MiB);
    gates[task % 2] = gate_close(streams[task % 2]);
    free_block(block);
  }
  gate_open(gates[0]), gate_open(gates[1]);
  THCDevice_synchronize(0);
  /* A quarter of the pool. */
  CHECK_AT_MOST(device_stats(0).peakReserved, 8 * 24 * MiB);
}

enum { WORKERS = 24, PIECES = 7 };
static pthread_barrier_t has_worked, all_have_worked;

static void *work_and_sleep(void *unused) {
  Block *pieces[PIECES];
  for (size_t index = 0; index < PIECES; index++) pieces[index] = new_block(MiB - index * KiB);
  for (size_t index = 0; index < PIECES; index++) free_block(pieces[index]);
  pthread_barrier_wait(&has_worked);
  pthread_barrier_wait(&all_have_worked);
  return unused;
}

TEST(threads_that_sleep_keep_no_blocks) {
  pthread_t threads[WORKERS];
  pthread_barrier_init(&has_worked, NULL, 2), pthread_barrier_init(&all_have_worked, NULL, WORKERS + 1);
  for (int index = 0; index < WORKERS; index++) {
    CHECK(pthread_create(&threads[index], NULL, work_and_sleep, NULL) == 0);
    pthread_barrier_wait(&has_worked);
  }
  CHECK_AT_MOST(device_stats(0).peakReserved, 2 * PIECES * MiB);
  pthread_barrier_wait(&all_have_worked);
  for (int index = 0; index < WORKERS; index++) pthread_join(threads[index], NULL);
}
