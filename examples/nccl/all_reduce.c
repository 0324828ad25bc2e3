/* Sums a storage over every GPU with NCCL, one rank a GPU, on libTHC's streams. Exits with 77 on the host backend. */
#include <THC/THC.h>
#include <nccl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1 << 20, MAX_RANKS = 64 };

#define NCCL_CHECK(call)                                                             \
  do {                                                                               \
    ncclResult_t result = (call);                                                    \
    if (result != ncclSuccess) THError("%s: %s", #call, ncclGetErrorString(result)); \
  } while (0)

typedef struct {
  THCStream *stream;
  THCudaStorage *part, *sum;
} Rank;

static float host[COUNT];

/* Small whole numbers, so that the sum is exact in any order. */
static float contribution(int rank, int index) { return (float)((rank + 1) * (index % 1000)); }

static Rank prepare(THCState *state, int device) {
  Rank rank;
  THCDevice_set(device);
  rank.stream = THCStream_fromPool(0, device);
  THCState_setStream(state, rank.stream);
  rank.part = THCudaStorage_newWithSize(state, COUNT);
  rank.sum = THCudaStorage_newWithSize(state, COUNT);
  for (int index = 0; index < COUNT; index++) host[index] = contribution(device, index);
  THCudaStorage_copyFromHost(state, rank.part, 0, host, COUNT);
  THCudaStorage_fill(state, rank.sum, -1.0f);
  return rank;
}

/* A driver free waits for its device. From another thread, between the launches of two ranks, it would wait for a
 * kernel that waits for the rank not yet launched. The cache takes this mutex to give memory back. */
static void all_reduce(THCState *state, const Rank *ranks, const ncclComm_t *communicators, int count) {
  pthread_mutex_t *frees = THCCachingAllocator_getCudaFreeMutex();
  pthread_mutex_lock(frees);
  NCCL_CHECK(ncclGroupStart());
  for (int at = 0; at < count; at++) {
    NCCL_CHECK(ncclAllReduce(THCudaStorage_data(state, ranks[at].part), THCudaStorage_data(state, ranks[at].sum), COUNT,
                             ncclFloat, ncclSum, communicators[at], THCStream_stream(ranks[at].stream)));
  }
  NCCL_CHECK(ncclGroupEnd());
  pthread_mutex_unlock(frees);
}

/* The copy is on the rank's stream, so it follows the collective. */
static void check_sum(THCState *state, int device, const Rank *rank, int count) {
  THCDevice_set(device);
  THCudaStorage_copyToHost(state, rank->sum, 0, host, COUNT);
  for (int index = 0; index < COUNT; index++) {
    float expected = 0;
    for (int other = 0; other < count; other++) expected += contribution(other, index);
    if (host[index] != expected) THError("rank %d has %g at %d, not %g", device, host[index], index, expected);
  }
}

int main(void) {
  THCState *state = THCState_getDefault();
  int count = THCDevice_count() < MAX_RANKS ? THCDevice_count() : MAX_RANKS;
  Rank ranks[MAX_RANKS];
  ncclComm_t communicators[MAX_RANKS];

  if (strcmp(THC_backend(), "cuda") != 0) {
    puts("skipped: NCCL needs a GPU, and this is the host backend");
    return 77;
  }
  NCCL_CHECK(ncclCommInitAll(communicators, count, NULL));
  for (int device = 0; device < count; device++) ranks[device] = prepare(state, device);
  all_reduce(state, ranks, communicators, count);
  for (int device = 0; device < count; device++) check_sum(state, device, &ranks[device], count);

  for (int device = 0; device < count; device++) {
    NCCL_CHECK(ncclCommDestroy(communicators[device]));
    THCudaStorage_free(state, ranks[device].part);
    THCudaStorage_free(state, ranks[device].sum);
  }
  printf("all-reduce of %d floats over %d rank%s: every sum is right\n", COUNT, count, count == 1 ? "" : "s");
  return 0;
}
