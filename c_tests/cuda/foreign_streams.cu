// Streams that the program made itself: a handle is not an identity.
#include <vector>

#include "gpu.cuh"

static void *allocateOn(cudaStream_t stream, size_t bytes) {
  void *pointer = nullptr;
  CHECK_CUDA(THCCachingAllocator_get()->malloc(nullptr, &pointer, bytes, stream));
  return pointer;
}

// Frees a block that the stream will write to much later.
static void leaveLateWrite(cudaStream_t stream, void *pointer, size_t bytes) {
  spin(stream, LONG_WAIT_CYCLES);
  multiplyAdd(stream, pointer, bytes, 0, -1);
  CHECK_CUDA(THCudaFree(nullptr, pointer));
}

static void checkNewBlockStaysWhole(cudaStream_t stream, size_t bytes) {
  void *pointer = allocateOn(stream, bytes);
  multiplyAdd(stream, pointer, bytes, 0, 7);
  CHECK_CUDA(cudaDeviceSynchronize());
  std::vector<int> values(bytes / 4);
  CHECK_CUDA(cudaMemcpy(values.data(), pointer, bytes, cudaMemcpyDeviceToHost));
  CHECK(values == std::vector<int>(bytes / 4, 7));
  CHECK_CUDA(THCudaFree(nullptr, pointer));
}

static void checkEverythingCanBeReleased() {
  THCCachingAllocator_emptyCache();
  CHECK_EQUAL(device_stats(0).reserved, 0);
}

TEST(a_wrapped_stream_carries_our_work_and_is_never_destroyed) {
  startGpu();
  cudaStream_t raw;
  CHECK_CUDA(cudaStreamCreateWithPriority(&raw, cudaStreamNonBlocking, -1));
  THCStream *wrapped = THCStream_wrap(raw, 0);
  CHECK_EQUAL(THCStream_priority(wrapped), -1);
  CHECK_EQUAL(THCStream_flags(wrapped), cudaStreamNonBlocking);
  use_stream(wrapped);
  CHECK(THCState_getCurrentStream(THCState_getDefault()) == raw);
  Block *block = new_block(4 * KiB);
  spin(raw, LONG_WAIT_CYCLES);
  multiplyAdd(raw, block->data, 4 * KiB, 0, 1);
  THCudaIntStorage_fill(nullptr, block, 2);
  use_stream(THCStream_defaultStream(0));
  THCStream_free(wrapped);

  multiplyAdd(raw, block->data, 4 * KiB, 10, 0);
  CHECK_CUDA(cudaStreamSynchronize(raw));
  CHECK_CUDA(cudaStreamDestroy(raw));
  CHECK_EQUAL(count_wrong(block, 20), 0);
  free_block(block);
  check_that_work_runs();
  checkEverythingCanBeReleased();
}

TEST(a_raw_stream_reuses_its_own_blocks_at_once) {
  startGpu();
  cudaStream_t raw = newRawStream();
  void *first = allocateOn(raw, 12 * MiB);
  spin(raw, LONG_WAIT_CYCLES);
  // THCudaFree would have the block wait for the current stream too, which on a shared GPU takes a while.
  CHECK_CUDA(THCCachingAllocator_get()->free(nullptr, first));
  CHECK(allocateOn(raw, 12 * MiB) == first);
}

TEST(a_new_raw_stream_inherits_nothing_from_a_destroyed_one) {
  startGpu();
  for (size_t bytes : {4 * KiB, 12 * MiB, 4 * KiB, 12 * MiB}) {
    cudaStream_t old = newRawStream();
    leaveLateWrite(old, allocateOn(old, bytes), bytes);
    CHECK_CUDA(cudaStreamDestroy(old));
    cudaStream_t next = newRawStream();
    checkNewBlockStaysWhole(next, bytes);
    CHECK_CUDA(cudaStreamDestroy(next));
  }
  checkEverythingCanBeReleased();
}

TEST(a_new_raw_stream_inherits_nothing_from_a_wrapped_one) {
  startGpu();
  for (size_t bytes : {4 * KiB, 12 * MiB, 4 * KiB, 12 * MiB}) {
    cudaStream_t old = newRawStream();
    THCStream *wrapped = THCStream_wrap(old, 0);
    void *pointer = allocateOn(old, bytes);
    // The stream goes on working after the library has let go of it.
    THCStream_free(wrapped);
    leaveLateWrite(old, pointer, bytes);
    CHECK_CUDA(cudaStreamDestroy(old));
    cudaStream_t next = newRawStream();
    wrapped = THCStream_wrap(next, 0);
    checkNewBlockStaysWhole(next, bytes);
    THCStream_free(wrapped);
    CHECK_CUDA(cudaStreamDestroy(next));
  }
  checkEverythingCanBeReleased();
}

TEST(memory_of_raw_streams_that_are_gone_is_not_stranded) {
  startGpu();
  THCCachingAllocator_setLimit(0, 64 * MiB);
  for (int job = 0; job < 20; job++) {
    cudaStream_t raw = newRawStream();
    void *pointer = allocateOn(raw, 24 * MiB);
    multiplyAdd(raw, pointer, 24 * MiB, 0, job);
    CHECK_CUDA(cudaStreamDestroy(raw));
    CHECK_CUDA(THCudaFree(nullptr, pointer));
  }
  checkEverythingCanBeReleased();
}

TEST(the_per_thread_handle_is_another_stream_in_each_thread) {
  startGpu();
  for (size_t bytes : {4 * KiB, 12 * MiB}) {
    leaveLateWrite(cudaStreamPerThread, allocateOn(cudaStreamPerThread, bytes), bytes);
    onNewThread([&] { checkNewBlockStaysWhole(cudaStreamPerThread, bytes); });
  }
  checkEverythingCanBeReleased();
}

TEST(a_wrapped_per_thread_handle_is_another_stream_in_each_thread) {
  startGpu();
  THCStream *wrapped = THCStream_wrap(cudaStreamPerThread, 0);
  use_stream(wrapped);
  Block *block = new_block(12 * MiB);
  THC_sleep(nullptr, LONG_WAIT_CYCLES);
  THCudaIntStorage_fill(nullptr, block, -1);
  free_block(block);
  onNewThread([&] {
    use_stream(wrapped);
    Block *other = new_filled(12 * MiB, 7);
    THCDevice_synchronize(0);
    CHECK_EQUAL(count_wrong(other, 7), 0);
    free_block(other);
  });
  THCStream_free(wrapped);
}
