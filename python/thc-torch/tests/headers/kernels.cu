// A kernel in the 1.x style that starts with the two headers of which PyTorch has leftover copies.
#include <ATen/Dispatch.h>
#include <ATen/ops/zeros.h>

#include <THC/THCAtomics.cuh>
#include <THC/THCDeviceUtils.cuh>
// After those, which must be enough for the names of THC.h.
static_assert(sizeof(THCState *) > 0, "");
#include <THC/THCDeviceTensorUtils.cuh>

#include "check.h"

static_assert(THCCeilDiv(8, 4) == 2 && THCCeilDiv(9L, 4L) == 3 && THCRoundUp(9, 4) == 12, "");

template <typename T>
__global__ void count(THCDeviceTensor<T, 1> results, int items) {
  T *total = &results[0];
  const int item = blockIdx.x * blockDim.x + threadIdx.x;
  const int first = WARP_SHFL(item, 0);
  if (item < items && first == item / 32 * 32) atomicAdd(total, THCNumerics<T>::sqrt(scalar_cast<T>(THCCeilDiv(7, 2))));
  if (item == 0) results[1] = THCNumerics<T>::min();
}

int main() {
  THCState *state = at::globalContext().lazyInitCUDA();
  c10::cuda::setCurrentCUDAStream(c10::cuda::getStreamFromPool());
  const int items = 100;
  for (const auto type : {at::kHalf, at::kBFloat16, at::kFloat, at::kDouble}) {
    const auto results = at::zeros({2}, at::device(at::kCUDA).dtype(type));
    AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, results.type(), "count", [&] {
      const int sizes[] = {2};
      const THCDeviceTensor<scalar_t, 1> view(results.data_ptr<scalar_t>(), sizes);
      count<<<THCCeilDiv(items, 64), 64, 0, THCState_getCurrentStream(state)>>>(view, items);
      THCudaCheck(cudaGetLastError());
      EXPECT(results[0].item<double>() == 2 * items);
      EXPECT(results[1].item<double>() == static_cast<double>(std::numeric_limits<scalar_t>::lowest()));
    });
  }
}
