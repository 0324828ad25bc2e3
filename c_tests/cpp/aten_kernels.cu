// THC::aten and THC.hpp beside the CUDA runtime and a program's own kernels.
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAEvent.h>
#include <c10/cuda/CUDAGuard.h>

#include "child.h"
#include "support.hpp"

static __global__ void add(__half *values, float amount) {
  values[threadIdx.x] = __float2half(__half2float(values[threadIdx.x]) + amount);
}

TEST(a_half_crosses_by_value_as_cudas_own_type) {
  hide_backend_notice();
  thc::Storage<__half> storage(2, __float2half(1.5f));
  storage.set(1, __float2half(-3.0f));
  CHECK(__half2float(storage.get(0)) == 1.5f && __half2float(storage.get(1)) == -3.0f);
}

TEST(a_kernel_waits_for_an_event_of_another_stream) {
  require_gpu();
  const at::cuda::CUDAStream producer = at::cuda::getStreamFromPool(), consumer = at::cuda::getStreamFromPool(true);
  thc::Storage<__half> storage(4, __float2half(0.0f));
  // The first launch would wait for the gate.
  add<<<1, 4>>>(storage.data(), 0.0f);
  AT_CUDA_CHECK(cudaDeviceSynchronize());

  at::cuda::CUDAStreamGuard guard(producer);
  Gate *gate = gate_close(producer.internals());
  storage.fill(__float2half(10.0f));
  at::cuda::CUDAEvent filled;
  filled.record();
  guard.reset_stream(consumer);
  AT_CUDA_CHECK(cudaStreamWaitEvent(consumer, filled, 0));
  add<<<1, 4, 0, at::cuda::getCurrentCUDAStream()>>>(storage.data(), 1.0f);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  gate_open_after(gate, 100);
  CHECK(__half2float(storage.get(3)) == 11.0f);
}

TEST(the_properties_are_those_of_the_runtime) {
  require_gpu();
  int processors = 0;
  AT_CUDA_CHECK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  CHECK_EQUAL(at::cuda::getCurrentDeviceProperties()->multiProcessorCount, processors);
  CHECK(at::cuda::getDeviceProperties(0) == at::cuda::getCurrentDeviceProperties() && at::cuda::warp_size() == 32);
  CHECK_THROWS(THC_ERROR_ARGUMENT, "99 is not a device", at::cuda::getDeviceProperties(99));
}

TEST(a_checked_failure_is_not_reported_twice) {
  require_gpu();
  CHECK_THROWS(THC_ERROR_DRIVER, "CUDA error: invalid device ordinal", C10_CUDA_CHECK(cudaSetDevice(99)));
  CHECK_EQUAL(cudaGetLastError(), cudaSuccess);
}

TEST(what_a_capture_hides_is_thrown) {
  require_gpu();
  cudaStream_t raw;
  cudaGraph_t graph;
  AT_CUDA_CHECK(cudaStreamCreateWithPriority(&raw, cudaStreamDefault, -1));
  AT_CUDA_CHECK(cudaStreamBeginCapture(raw, cudaStreamCaptureModeGlobal));
  const thc::Stream stream = thc::Stream::wrap(raw);
  CHECK_THROWS(THC_ERROR_STATE, "the stream was wrapped during its capture", stream.priority());
  CHECK_THROWS(THC_ERROR_STATE, "the stream was wrapped during its capture", stream.flags());
  AT_CUDA_CHECK(cudaStreamEndCapture(raw, &graph));
  CHECK(stream.priority() == -1 && stream.flags() == cudaStreamDefault);
}
