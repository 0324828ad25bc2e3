/* What code for torch.utils.ffi calls beyond libTHC. bridge/forwarded.hpp hands it to PyTorch. */
#ifndef THC_FORWARDED_INC
#define THC_FORWARDED_INC

#include <THCTensor.h>

#define THC_TORCH_ELEMENTWISE_TYPES(X)           \
  X(Byte, CudaByte, unsigned char)               \
  X(Char, CudaChar, signed char)                 \
  X(Short, CudaShort, short)                     \
  X(Int, CudaInt, int)                           \
  X(Long, CudaLong, long)                        \
  X(Float, Cuda, float)                          \
  X(Double, CudaDouble, double)

/* The rest is the state and its comma on the device, and nothing on the host. */
#define THC_TORCH_DECLARE(Tensor, element, ...)                                                 \
  THC_API void Tensor##_add(__VA_ARGS__ Tensor *result, Tensor *a, element value);              \
  THC_API void Tensor##_sub(__VA_ARGS__ Tensor *result, Tensor *a, element value);              \
  THC_API void Tensor##_mul(__VA_ARGS__ Tensor *result, Tensor *a, element value);              \
  THC_API void Tensor##_div(__VA_ARGS__ Tensor *result, Tensor *a, element value);              \
  THC_API void Tensor##_cadd(__VA_ARGS__ Tensor *result, Tensor *a, element factor, Tensor *b); \
  THC_API void Tensor##_csub(__VA_ARGS__ Tensor *result, Tensor *a, element factor, Tensor *b); \
  THC_API void Tensor##_cmul(__VA_ARGS__ Tensor *result, Tensor *a, Tensor *b);                 \
  THC_API void Tensor##_cdiv(__VA_ARGS__ Tensor *result, Tensor *a, Tensor *b);
#define THC_TORCH_DECLARE_BOTH(Host, Device, element) \
  THC_TORCH_DECLARE(TH##Host##Tensor, element, )      \
  THC_TORCH_DECLARE(TH##Device##Tensor, element, THCState *state, )
THC_TORCH_ELEMENTWISE_TYPES(THC_TORCH_DECLARE_BOTH)
#undef THC_TORCH_DECLARE_BOTH
#undef THC_TORCH_DECLARE

/* Renamed, so that they use PyTorch's cuBLAS handle and workspace whatever libTHC has of these names. */
#define THCudaBlas_Sgemm thc_torch_Sgemm
#define THCudaBlas_Dgemm thc_torch_Dgemm
#define THCudaBlas_Sgemv thc_torch_Sgemv
#define THCudaBlas_Dgemv thc_torch_Dgemv

#define THC_TORCH_DECLARE(gemm, gemv, T, ...)                                                                      \
  THC_API void gemm(__VA_ARGS__ char transa, char transb, long m, long n, long k, T alpha, const T *a, long lda,   \
                    const T *b, long ldb, T beta, T *c, long ldc);                                                 \
  THC_API void gemv(__VA_ARGS__ char trans, long m, long n, T alpha, const T *a, long lda, const T *x, long incx,  \
                    T beta, T *y, long incy);
THC_TORCH_DECLARE(THFloatBlas_gemm, THFloatBlas_gemv, float, )
THC_TORCH_DECLARE(THDoubleBlas_gemm, THDoubleBlas_gemv, double, )
THC_TORCH_DECLARE(THCudaBlas_Sgemm, THCudaBlas_Sgemv, float, THCState *state, )
THC_TORCH_DECLARE(THCudaBlas_Dgemm, THCudaBlas_Dgemv, double, THCState *state, )
#undef THC_TORCH_DECLARE

/* A lent tensor is not counted until the C code retains it by name: see Note [Lent tensors] in bridge/loans.hpp. */
THC_API void thc_torch_startCounting(void *tensor);
#define THC_TORCH_RETAIN(Tensor, tensor, ...)                  \
  __extension__({                                              \
    Tensor *thc_torch_kept = (tensor);                         \
    thc_torch_startCounting(thc_torch_kept);                   \
    (Tensor##_retain)(__VA_ARGS__ thc_torch_kept);             \
  })
#define THByteTensor_retain(tensor) THC_TORCH_RETAIN(THByteTensor, tensor, )
#define THCharTensor_retain(tensor) THC_TORCH_RETAIN(THCharTensor, tensor, )
#define THShortTensor_retain(tensor) THC_TORCH_RETAIN(THShortTensor, tensor, )
#define THIntTensor_retain(tensor) THC_TORCH_RETAIN(THIntTensor, tensor, )
#define THLongTensor_retain(tensor) THC_TORCH_RETAIN(THLongTensor, tensor, )
#define THHalfTensor_retain(tensor) THC_TORCH_RETAIN(THHalfTensor, tensor, )
#define THFloatTensor_retain(tensor) THC_TORCH_RETAIN(THFloatTensor, tensor, )
#define THDoubleTensor_retain(tensor) THC_TORCH_RETAIN(THDoubleTensor, tensor, )
#define THCudaByteTensor_retain(state, tensor) THC_TORCH_RETAIN(THCudaByteTensor, tensor, state, )
#define THCudaCharTensor_retain(state, tensor) THC_TORCH_RETAIN(THCudaCharTensor, tensor, state, )
#define THCudaShortTensor_retain(state, tensor) THC_TORCH_RETAIN(THCudaShortTensor, tensor, state, )
#define THCudaIntTensor_retain(state, tensor) THC_TORCH_RETAIN(THCudaIntTensor, tensor, state, )
#define THCudaLongTensor_retain(state, tensor) THC_TORCH_RETAIN(THCudaLongTensor, tensor, state, )
#define THCudaHalfTensor_retain(state, tensor) THC_TORCH_RETAIN(THCudaHalfTensor, tensor, state, )
#define THCudaTensor_retain(state, tensor) THC_TORCH_RETAIN(THCudaTensor, tensor, state, )
#define THCudaDoubleTensor_retain(state, tensor) THC_TORCH_RETAIN(THCudaDoubleTensor, tensor, state, )

#endif
