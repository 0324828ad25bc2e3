// The runtime takes a plain state's blocks for its own.
#include "capture.cuh"
#include "states.h"

static THCState *startPlain() {
  unsetenv("THC_ALLOCATOR");
  startGpu();
  return new_classic_state(false);
}

TEST(cudaFree_takes_a_block_and_its_address_may_be_given_out_again) {
  THCState *state = startPlain();
  Block *neighbour = THCudaIntStorage_newWithSize(state, 3 * MiB / 4);
  THCudaIntStorage_fill(state, neighbour, 1);
  for (int round = 0; round < 3; round++) {
    void *ours, *theirs;
    THCudaCheck(THCudaMalloc(state, &ours, 3 * MiB));
    CHECK_CUDA(cudaFree(ours));
    CHECK_CUDA(cudaMalloc(&theirs, 3 * MiB));
    CHECK_CUDA(cudaMemset(theirs, 9, 3 * MiB));
    THCudaCheck(THCudaFree(state, theirs));
    CHECK(!isDeviceMemory(theirs));
  }
  CHECK_EQUAL(count_wrong(neighbour, 1), 0);
  free_block(neighbour);
  end_state(state);
  CHECK(device_stats(0).allocated == 0 && device_stats(0).reserved == 0);
}

TEST(each_block_is_a_whole_allocation_of_the_driver) {
  THCState *state = startPlain();
  for (size_t bytes : {4 * KiB, 3 * MiB, 3 * MiB}) {
    void *block, *base;
    size_t baseBytes;
    THCudaCheck(THCudaMalloc(state, &block, bytes));
    CHECK_CUDA(callDriver("cuMemGetAddressRange_v2", &base, &baseBytes, block));
    CHECK(base == block && baseBytes == bytes);
  }
}

TEST(an_allocation_in_a_capture_says_how_to_get_the_cache) {
  THCState *state = startPlain();
  THCStream *stream = poolStream();
  THCState_setStream(state, stream);
  beginCapture(stream->stream);
  CHECK_FAILS(THC_ERROR_STATE, "cannot allocate during a graph capture", THCudaStorage_newWithSize(state, 1));
  CHECK_CONTAINS(THC_lastErrorMessage(), "THCState_setDeviceAllocator(state, THCCachingAllocator_get())");
  THCState_setDeviceAllocator(state, THCCachingAllocator_get());
  THCudaStorage_fill(state, THCudaStorage_newWithSize(state, 1), 1);
  replay(endCapture(stream->stream), stream->stream);
}
