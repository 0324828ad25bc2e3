// Streams write to their blocks, dawdle, and check them, while their threads have long freed those blocks.
#include <pthread.h>

#include <map>
#include <mutex>
#include <random>
#include <vector>

#include "gpu.cuh"

constexpr int THREADS = 4, ROUNDS = 60, BURST = 6;
constexpr long long DAWDLE_CYCLES = 400000;

static __device__ unsigned long long wrongOnDevice;

static __global__ void countWrongKernel(const int *values, size_t count, int expected) {
  for (size_t index = blockIdx.x * blockDim.x + threadIdx.x; index < count; index += gridDim.x * blockDim.x) {
    if (values[index] != expected) atomicAdd(&wrongOnDevice, 1ull);
  }
}

static void countWrong(cudaStream_t stream, const Block *block, int expected) {
  countWrongKernel<<<64, 256, 0, stream>>>(block->data, block->size, expected);
  CHECK_CUDA(cudaGetLastError());
}

static unsigned long long takeWrongCount() {
  unsigned long long count, zero = 0;
  CHECK_CUDA(cudaDeviceSynchronize());
  CHECK_CUDA(cudaMemcpyFromSymbol(&count, wrongOnDevice, sizeof count));
  CHECK_CUDA(cudaMemcpyToSymbol(wrongOnDevice, &zero, sizeof zero));
  CHECK_CUDA(cudaDeviceSynchronize());
  return count;
}

// Counts the blocks that lie where another thread's block was.
class Crossings {
 public:
  void note(Span span, int thread) {
    std::lock_guard<std::mutex> lock(mutex);
    bool crossed = false;
    for (uintptr_t part = (span.start + PART_BYTES - 1) / PART_BYTES; part < span.end / PART_BYTES; part++) {
      int &owner = owners.emplace(part, thread).first->second;
      crossed |= owner != thread;
      owner = thread;
    }
    count += crossed;
  }

  int count = 0;

 private:
  static constexpr size_t PART_BYTES = 64 * KiB;
  std::mutex mutex;
  std::map<uintptr_t, int> owners;
};

static void work(int thread, pthread_barrier_t *roundStart, Crossings *crossings) {
  CHECK_CUDA(cudaSetDevice(0));
  THCStream *stream = thread % 2 ? new_stream() : getStreamFromPool(false, 0);
  use_stream(stream);
  std::minstd_rand random(thread + 1);
  for (int round = 0; round < ROUNDS; round++) {
    pthread_barrier_wait(roundStart);
    // The threads take turns at wanting much, so each finds the others' memory freed but often still in use.
    std::vector<Block *> blocks(round % THREADS == thread ? BURST : 1);
    int firstTag = (round * THREADS + thread) * BURST, tag = firstTag;
    for (Block *&block : blocks) {
      block = new_filled(random() % 4 ? 4 * MiB + 4 * (random() % MiB) : 4 + 4 * (random() % (MiB / 4)), tag++);
      crossings->note(span_of(block), thread);
    }
    spin(stream->stream, DAWDLE_CYCLES * (1 + random() % 8));
    for (Block *block : blocks) {
      countWrong(stream->stream, block, firstTag++);
      free_block(block);
    }
    if (random() % 3 == 0) THCStream_synchronize(stream);
  }
  THCStream_free(stream);
}

// Gives how often memory crossed.
static long runBusyStreams() {
  Block *control = new_filled(4 * KiB, 1);
  countWrong(nullptr, control, 2);
  CHECK_EQUAL(takeWrongCount(), 1024);
  free_block(control);

  Crossings crossings;
  pthread_barrier_t roundStart;
  pthread_barrier_init(&roundStart, nullptr, THREADS);
  std::vector<std::thread> threads;
  for (int thread = 0; thread < THREADS; thread++) threads.emplace_back(work, thread, &roundStart, &crossings);
  for (std::thread &thread : threads) thread.join();
  CHECK_EQUAL(takeWrongCount(), 0);
  CHECK_EQUAL(device_stats(0).allocated, 0);
  return crossings.count;
}

// With room to spare, streams that run side by side may each keep their own.
TEST(memory_never_crosses_streams_early) {
  startGpu();
  runBusyStreams();
}

TEST(memory_crosses_streams_but_never_early_under_a_limit) {
  startGpu();
  // Four bursts do not fit, but what is live at once always does.
  THCCachingAllocator_setLimit(0, 96 * MiB);
  CHECK(runBusyStreams() > 0);
  CHECK_AT_MOST(device_stats(0).peakReserved, 96 * MiB);
}
