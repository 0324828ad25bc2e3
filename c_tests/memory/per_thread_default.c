/* Code that takes stream 0 for its thread's own. nvcc defines this for --default-stream per-thread. */
#define CUDA_API_PER_THREAD_DEFAULT_STREAM

#include <pthread.h>

#include "blocks.h"

static void *allocate_on_stream_0(void *freed) {
  Block *block = new_block(3 * MiB);
  CHECK(!overlaps(block, *(Span *)freed));
  free_block(block);
  return NULL;
}

TEST(threads_that_take_stream_0_for_their_own_share_no_block) {
  pthread_t thread;
  THCStream *own = THCStream_wrap((cudaStream_t)2, 0);
  Block *block = new_block(3 * MiB);
  Gate *gate = gate_close(own);
  Span freed = free_and_remember(block);
  CHECK(pthread_create(&thread, NULL, allocate_on_stream_0, &freed) == 0 && pthread_join(thread, NULL) == 0);
  CHECK_EQUAL(free_and_remember(new_block(3 * MiB)).start, freed.start);
  gate_open(gate);
  THCStream_synchronize(own);
  THCStream_free(own);
}
