// Errors, streams and memory, each forwarded to PyTorch's.
#pragma once

#include <ATen/Context.h>
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAEvent.h>
#include <TH/THGeneral.h>
#include <THC/THCState.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGraphsC10Utils.h>

#define THCudaCheck(error) C10_CUDA_CHECK(error)
#define THCudaCheckWarn(error) C10_CUDA_CHECK_WARN(error)
#define THCublasCheck(status) TORCH_CUDABLAS_CHECK(status)

namespace thc_torch {

inline void start_cuda() {
#if THC_TORCH_VERSION >= 206
  at::globalContext().lazyInitDevice(at::kCUDA);
#else
  at::globalContext().lazyInitCUDA();
#endif
}

struct StateRequest {};

// Does not insist on a GPU, so that a module which asks for the state as it loads can be imported without one.
inline THCState *operator->*(bool has_cuda, StateRequest) {
  if (has_cuda && at::cuda::is_available()) start_cuda();
  return &the_state;
}

// Much THC code allocates scratch memory and then launches with no stream argument. PyTorch's side streams are
// non-blocking, so that kernel would overtake both its inputs and the block's previous user. The price of the wait
// is that later work on the NULL stream also queues behind what the current stream holds now.
inline void order_null_stream_after_current() {
  const auto current = c10::cuda::getCurrentCUDAStream();
  const auto null_stream = c10::cuda::getDefaultCUDAStream();
  // Touching the NULL stream would invalidate a graph capture.
  if (current == null_stream || c10::cuda::currentStreamCaptureStatusMayInitCtx() != c10::cuda::CaptureStatus::None) {
    return;
  }
  at::cuda::CUDAEvent queued;
  queued.record(current);
  queued.block(null_stream);
}

}  // namespace thc_torch

// These were members of at::Context that returned the state. A macro after `globalContext().` has to begin with a
// real member; `->*` turns its result into the state and binds tighter than any operator around the call.
#define lazyInitCUDA() hasCUDA()->*::thc_torch::StateRequest()
#define getTHCState() lazyInitCUDA()

inline cudaStream_t THCState_getCurrentStream(THCState *) { return c10::cuda::getCurrentCUDAStream(); }

inline cudaStream_t THCState_getCurrentStreamOnDevice(THCState *, int device) {
  return c10::cuda::getCurrentCUDAStream(static_cast<c10::DeviceIndex>(device));
}

inline cudaDeviceProp *THCState_getCurrentDeviceProperties(THCState *) {
  return at::cuda::getCurrentDeviceProperties();
}

inline cublasHandle_t THCState_getCurrentBlasHandle(THCState *) { return at::cuda::getCurrentCUDABlasHandle(); }

inline void *THCudaMalloc(THCState *, size_t size_bytes) {
  thc_torch::start_cuda();
#ifndef THC_TORCH_NO_NULL_STREAM_WAIT
  thc_torch::order_null_stream_after_current();
#endif
  return c10::cuda::CUDACachingAllocator::raw_alloc(size_bytes);
}

inline void THCudaFree(THCState *, void *pointer) { c10::cuda::CUDACachingAllocator::raw_delete(pointer); }
