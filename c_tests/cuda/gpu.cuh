// What the CUDA tests share: checked runtime calls, small kernels, and a view of the driver's state.
#pragma once

#include <dlfcn.h>

#include <thread>

#include "blocks.h"

#define CHECK_CUDA(...) CHECK_EQUAL((__VA_ARGS__), cudaSuccess)

static __global__ void spinKernel(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {
  }
}

// With a factor of 0, what was there does not matter.
static __global__ void multiplyAddKernel(int *values, size_t count, int factor, int term) {
  for (size_t index = blockIdx.x * blockDim.x + threadIdx.x; index < count; index += gridDim.x * blockDim.x) {
    values[index] = factor == 0 ? term : values[index] * factor + term;
  }
}

inline void spin(cudaStream_t stream, long long cycles) {
  spinKernel<<<1, 1, 0, stream>>>(cycles);
  CHECK_CUDA(cudaGetLastError());
}

inline void multiplyAdd(cudaStream_t stream, void *values, size_t bytes, int factor, int term) {
  multiplyAddKernel<<<64, 256, 0, stream>>>(static_cast<int *>(values), bytes / 4, factor, term);
  CHECK_CUDA(cudaGetLastError());
}

// A kernel's first launch waits for all running work, which would hide a missing wait.
inline void startGpu() {
  require_gpu();
  CHECK_CUDA(cudaSetDevice(0));
  spin(nullptr, 0);
  multiplyAdd(nullptr, nullptr, 0, 0, 0);
  CHECK_CUDA(cudaDeviceSynchronize());
}

inline cudaStream_t newRawStream() {
  cudaStream_t stream;
  CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

template <typename Body>
void onNewThread(Body body) {
  std::thread(body).join();
}

// Unlike a runtime call, this creates no context. The driver must have been started.
template <typename... Arguments>
int callDriver(const char *name, Arguments... arguments) {
  void *function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
  CHECK(function != nullptr);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

inline bool threadHasContext() {
  void *context = nullptr;
  CHECK_CUDA(callDriver("cuCtxGetCurrent", &context));
  return context != nullptr;
}

inline bool isDeviceMemory(const void *pointer) {
  cudaPointerAttributes attributes;
  CHECK_CUDA(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type == cudaMemoryTypeDevice;
}
