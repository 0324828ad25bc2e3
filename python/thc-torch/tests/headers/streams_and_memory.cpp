// The current stream and the allocator are PyTorch's.
#include <THC/THC.h>
#include <c10/cuda/CUDAGuard.h>

#include <chrono>
#include <thread>

#include "check.h"

static int64_t allocatedBytes() {
  return c10::cuda::CUDACachingAllocator::getDeviceStats(0).allocated_bytes[0].current;
}

static void checkCurrentStream(THCState *state) {
  EXPECT(THCState_getCurrentStream(state) == nullptr);
  const auto side = c10::cuda::getStreamFromPool();
  const c10::cuda::CUDAStreamGuard guard(side);
  EXPECT(THCState_getCurrentStream(state) == side.stream());
  EXPECT(THCState_getCurrentStreamOnDevice(state, 0) == side.stream());
  cudaStream_t blasStream = nullptr;
  THCublasCheck(cublasGetStream(THCState_getCurrentBlasHandle(state), &blasStream));
  EXPECT(blasStream == side.stream());
}

static void checkAllocator(THCState *state) {
  const int64_t before = allocatedBytes();
  void *block = THCudaMalloc(state, 4096);
  EXPECT(allocatedBytes() == before + 4096);
  THCudaFree(state, block);
  EXPECT(allocatedBytes() == before);
  THCudaFree(state, THCudaMalloc(state, 0));
  EXPECT_ERROR(THCudaMalloc(state, size_t{1} << 50), "out of memory");
}

static void checkNullStreamWaitsAfterMalloc(THCState *state) {
  const auto side = c10::cuda::getStreamFromPool();
  const c10::cuda::CUDAStreamGuard guard(side);
  auto *input = static_cast<char *>(THCudaMalloc(state, 1));
  THCudaCheck(cudaMemsetAsync(input, 1, 1, side));
  side.synchronize();

  const auto stall = [](void *) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); };
  THCudaCheck(cudaLaunchHostFunc(side, stall, nullptr));
  THCudaCheck(cudaMemsetAsync(input, 2, 1, side));
  void *scratch = THCudaMalloc(state, 1);
  char seen = 0;
  THCudaCheck(cudaMemcpy(&seen, input, 1, cudaMemcpyDeviceToHost));
  EXPECT(seen == 2);
  THCudaFree(state, scratch);
  THCudaFree(state, input);
}

static void checkMallocKeepsCapture(THCState *state) {
  const auto side = c10::cuda::getStreamFromPool();
  const c10::cuda::CUDAStreamGuard guard(side);
  THCudaFree(state, THCudaMalloc(state, 1));  // So that the next one is served from the cache.
  THCudaCheck(cudaStreamBeginCapture(side, cudaStreamCaptureModeGlobal));
  THCudaFree(state, THCudaMalloc(state, 1));
  cudaGraph_t graph = nullptr;
  EXPECT(cudaStreamEndCapture(side, &graph) == cudaSuccess);
  THCudaCheck(cudaGraphDestroy(graph));
}

int main() {
  THCState *state = at::globalContext().lazyInitCUDA();
  EXPECT(THCState_getCurrentDeviceProperties(state)->warpSize == 32);
  checkCurrentStream(state);
  checkAllocator(state);
  checkNullStreamWaitsAfterMalloc(state);
  checkMallocKeepsCapture(state);
}
