// The checks of a cudaError_t. With CUDA's headers, they call the CUDA runtime.
#pragma once

#include <c10/util/Exception.h>

namespace c10 {
namespace cuda {

// cudaError_t is another type without CUDA's headers, so the two forms of this function can share a program.
inline void checkCudaCode(cudaError_t code, const char *file, int line) {
  if (code == cudaSuccess) return;
#ifdef THC_HAS_CUDA_HEADERS
  // Or the check after the next launch would report this failure again.
  static_cast<void>(cudaGetLastError());
  const char *meaning = cudaGetErrorString(code);
#else
  const std::string meaning = str("code ", code);
#endif
  thc::detail::throwError(code == cudaErrorMemoryAllocation ? THC_ERROR_OUT_OF_MEMORY : THC_ERROR_DRIVER,
                          str("CUDA error: ", meaning, " at ", file, ":", line));
}

// For cuBLAS and cuSPARSE, whose success is 0.
inline void checkLibraryStatus(int status, const char *call) {
  if (status != 0) throw CUDAError(str("CUDA error: status ", status, " when calling `", call, "`"));
}

}  // namespace cuda
}  // namespace c10

#define C10_CUDA_CHECK(...) ::c10::cuda::checkCudaCode((__VA_ARGS__), __FILE__, __LINE__)
#define C10_CUDA_CHECK_WARN(...) THCudaCheckWarn((__VA_ARGS__))
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
#define AT_CUDA_CHECK C10_CUDA_CHECK
#define TORCH_CUDABLAS_CHECK(...) ::c10::cuda::checkLibraryStatus((__VA_ARGS__), #__VA_ARGS__)
#define TORCH_CUDASPARSE_CHECK TORCH_CUDABLAS_CHECK
