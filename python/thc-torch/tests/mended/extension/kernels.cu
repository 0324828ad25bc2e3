#include <THC.h>

__global__ void add_twice(const float *input, float *output, long count) {
  const long at = blockIdx.x * static_cast<long>(blockDim.x) + threadIdx.x;
  if (at < count) output[at] += 2 * input[at];
}

extern "C" void launch_double(const float *input, float *output, long count, cudaStream_t stream) {
  add_twice<<<(count + 255) / 256, 256, 0, stream>>>(input, output, count);
  THCudaCheck(cudaGetLastError());
}
