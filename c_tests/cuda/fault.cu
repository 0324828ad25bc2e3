// After a kernel has failed, every CUDA call of the process fails. Cleaning up must not hide the cause.
#include <string>

#include "child.h"
#include "gpu.cuh"
#include "objects.h"

static __global__ void failKernel() { __trap(); }

// Gives the start of the message that names the fault.
static std::string fail(cudaStream_t stream) {
  failKernel<<<1, 1, 0, stream>>>();
  cudaError_t code = cudaDeviceSynchronize();
  CHECK(code != cudaSuccess);
  return "cuda runtime error (" + std::to_string(code) + ")";
}

TEST(calls_that_wait_name_the_fault) {
  startGpu();
  Objects objects = make_objects();
  std::string cause = fail(objects.stream->stream);
  CHECK_FAILS(THC_ERROR_DRIVER, cause.c_str(), THCStream_synchronize(objects.stream));
  CHECK_FAILS(THC_ERROR_DRIVER, cause.c_str(), THCDevice_synchronize(0));
  CHECK_FAILS(THC_ERROR_DRIVER, cause.c_str(), THCudaIntStorage_get(nullptr, objects.little, 0));
  CHECK_FAILS(THC_ERROR_DRIVER, cause.c_str(), new_filled(256 * MiB, 1));
}

TEST(freeing_and_shutdown_never_raise) {
  check_quiet_exit([] {
    startGpu();
    Objects objects = make_objects();
    use_stream(objects.stream);
    fail(objects.stream->stream);
    free_objects(&objects);
    THCDevice_restore(-1);
  });
}

TEST(a_request_does_not_wait_for_ever_for_a_block_behind_the_fault) {
  startGpu();
  THCCachingAllocator_setLimit(0, 32 * MiB);
  THCStream *user = new_stream();
  Block *block = new_block(32 * MiB);
  THCudaIntStorage_recordStream(nullptr, block, user);
  std::string cause = fail(user->stream);
  free_block(block);
  FAIL_IF_STUCK();
  CHECK_FAILS(THC_ERROR_DRIVER, cause.c_str(), new_block(32 * MiB));
}
