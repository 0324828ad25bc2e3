// The devices' properties and the allocators, with the streams.
#pragma once

#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>

namespace at {
namespace cuda {

inline int64_t getNumGPUs() { return device_count(); }
inline bool is_available() { return device_count() > 0; }

inline Allocator *getCUDADeviceAllocator() { return CUDACachingAllocator::get(); }
inline Allocator *getPinnedMemoryAllocator() { return getTHCCachingHostAllocator(); }

// Unlike PyTorch's, it also turns the access on.
inline bool canDeviceAccessPeer(int64_t device, int64_t peer) {
  const int from = getDefaultCUDAStream(device).device_index(), to = getDefaultCUDAStream(peer).device_index();
  return from != to && thc::detail::ask(THCState_getPeerToPeerAccess, nullptr, from, to) != 0;
}

// Only CUDA's headers say what a cudaDeviceProp is.
#ifdef THC_HAS_CUDA_HEADERS

// The answer lives as long as the process.
inline cudaDeviceProp *getDeviceProperties(int64_t device) {
  struct Known {
    std::mutex mutex;
    std::map<int, cudaDeviceProp> properties;
  };
  static Known &known = *new Known;
  // This also refuses a number that is no device.
  const int index = getDefaultCUDAStream(device).device_index();
  const std::lock_guard<std::mutex> lock(known.mutex);
  if (known.properties.count(index) == 0) {
    cudaDeviceProp answer;
    AT_CUDA_CHECK(cudaGetDeviceProperties(&answer, index));
    known.properties[index] = answer;
  }
  return &known.properties[index];
}

inline cudaDeviceProp *getCurrentDeviceProperties() { return getDeviceProperties(-1); }
inline int warp_size() { return getCurrentDeviceProperties()->warpSize; }

inline Device getDeviceFromPtr(void *pointer) {
  cudaPointerAttributes attributes;
  AT_CUDA_CHECK(cudaPointerGetAttributes(&attributes, pointer));
  return Device(kCUDA, attributes.device);
}

#endif

#if defined(CUBLAS_V2_H_) || defined(CUSPARSE_H_)
namespace detail {

// A state for each thread, so that no thread sets the stream of another's handle.
inline THCState *stateOfThread() {
  static thread_local const std::unique_ptr<THCState, void (*)(THCState *)> state(thc::detail::make(THCState_alloc),
                                                                                  THCState_free);
  return state.get();
}

}  // namespace detail
#endif

// These two set the handle to the current stream, so link their library.
#ifdef CUBLAS_V2_H_
inline cublasHandle_t getCurrentCUDABlasHandle() {
  const cublasHandle_t handle = thc::detail::make(THCState_getCurrentBlasHandle, detail::stateOfThread());
  TORCH_CUDABLAS_CHECK(cublasSetStream(handle, getCurrentCUDAStream()));
  return handle;
}
#endif

#ifdef CUSPARSE_H_
inline cusparseHandle_t getCurrentCUDASparseHandle() {
  const cusparseHandle_t handle = thc::detail::make(THCState_getCurrentSparseHandle, detail::stateOfThread());
  TORCH_CUDASPARSE_CHECK(cusparseSetStream(handle, getCurrentCUDAStream()));
  return handle;
}
#endif

}  // namespace cuda
}  // namespace at
