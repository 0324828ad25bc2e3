/* Everything that does not depend on an element type: errors, states, devices, streams, events and memory. */
#ifndef THC_GENERAL_INC
#define THC_GENERAL_INC

#include "THCHost.h"
#include "THCTypes.h"

#ifdef THC_ATEN
/* The global function would clash with at::cuda's. */
#define getStreamFromPool THC_hiddenGetStreamFromPool
#endif
#include "generated/THCFunctions.h"
#undef getStreamFromPool

/* Pinned memory straight from the driver, and the same with a cache. */
THC_API THAllocator THCudaHostAllocator;
THC_API THAllocator THCCachingHostAllocator;
/* Managed memory. */
THC_API THAllocator THCUVAAllocator;
/* Frees what cudaIpcOpenMemHandle gave. Its context is the device's number. */
THC_API THCDeviceAllocator THCIpcAllocator;

#define THCudaCheck(error) __THCudaCheck(error, __FILE__, __LINE__)
#define THCudaCheckWarn(error) __THCudaCheckWarn(error, __FILE__, __LINE__)
#define THCublasCheck(status) __THCublasCheck(status, __FILE__, __LINE__)
#define THCusparseCheck(status) __THCusparseCheck(status, __FILE__, __LINE__)
#define THCAssertSameGPU(expression) \
  if (!(expression)) THError("arguments are located on different GPUs")

/* The names of the float functions until June 2016. */
#define THCudaBlas_dot THCudaBlas_Sdot
#define THCudaBlas_gemv THCudaBlas_Sgemv
#define THCudaBlas_ger THCudaBlas_Sger
#define THCudaBlas_gemm THCudaBlas_Sgemm
#define THCudaBlas_gemmBatched THCudaBlas_SgemmBatched

#ifdef THC_HAS_CUDA_HEADERS
#include "THCDeviceProperties.h"
#endif

#ifdef THC_DIALECT_1X
#include "THCDialect1x.h"
#endif

#include "THCAnnounce.h"

#endif
