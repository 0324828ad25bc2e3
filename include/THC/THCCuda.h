/* CUDA's own headers where they are installed, and otherwise the few names that the interface needs. */
#ifndef THC_CUDA_INC
#define THC_CUDA_INC

#ifdef __has_include
#define THC_HAS_HEADER(name) __has_include(name)
#else
#define THC_HAS_HEADER(name) 0
#endif

#if defined(__CUDACC__) || defined(CUDART_VERSION) || \
    (!defined(THC_NO_CUDA_HEADERS) && THC_HAS_HEADER(<cuda_runtime.h>))
#define THC_HAS_CUDA_HEADERS 1

#ifdef __cplusplus
extern "C++" {
#endif
#include <cuda_runtime.h>
/* Classic code gets these through THC. */
#if THC_HAS_HEADER(<cuda.h>)
#include <cuda.h>
#endif
#if THC_HAS_HEADER(<cublas_v2.h>) && !defined(CUBLAS_H_)
#include <cublas_v2.h>
#endif
#if THC_HAS_HEADER(<cusparse.h>)
/* It uses its own deprecated types, which would fail a C build with -Werror that never names them. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <cusparse.h>
#pragma GCC diagnostic pop
#endif
#ifdef __cplusplus
#include <cuda_fp16.h>
}
#endif

#else

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef int cudaError_t;
enum {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInvalidDevicePointer = 17,
  cudaErrorInvalidDevice = 101
};
#define cudaStreamDefault 0x00
#define cudaStreamNonBlocking 0x01

#endif

#endif
