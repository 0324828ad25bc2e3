// Headers that PyTorch has moved or removed, and names that came through one that it still has.
#include <ATen/cuda/CUDAApplyUtils.cuh>

__global__ void widen(const float *in, double *out) { atomicAdd(out, ScalarConvert<float, double>::to(*in)); }

#include <ATen/CUDAGenerator.h>
#include <ATen/CUDAGeneratorImpl.h>
#include <ATen/Type.h>
#include <ATen/cuda/CUDAGuard.h>
#include <ATen/cuda/CUDAStream.h>
#include <THC/THCTensor.h>

#include <THC/THCApply.cuh>
#include <THC/THCThrustAllocator.cuh>

#include "check.h"

int main() {
  THCThrustAllocator allocator(at::globalContext().lazyInitCUDA());
  const at::cuda::CUDAGuard guard(0);
  EXPECT(at::check_generator<at::CUDAGenerator>(at::cuda::detail::getDefaultCUDAGenerator()) != nullptr);
  char *block = allocator.allocate(100);
  THCudaCheck(cudaMemset(block, 0, 100));
  allocator.deallocate(block, 100);
}
