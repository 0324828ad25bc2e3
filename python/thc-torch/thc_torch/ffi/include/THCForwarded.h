/* What code for torch.utils.ffi calls beyond libTHC. bridge/forwarded.hpp hands it to PyTorch. */
#ifndef THC_FORWARDED_INC
#define THC_FORWARDED_INC

#include <THCTensor.h>

/* Each has its names on the host and the device, its element, and the type of a sum on the host and the device. */
#define THC_TORCH_FLOAT_TYPES(X)       \
  X(Float, Cuda, float, double, float) \
  X(Double, CudaDouble, double, double, double)
#define THC_TORCH_ALL_TYPES(X)                 \
  X(Byte, CudaByte, unsigned char, long, long) \
  X(Char, CudaChar, THC_CHAR_TYPE, long, long) \
  X(Short, CudaShort, short, long, long)       \
  X(Int, CudaInt, int, long, long)             \
  X(Long, CudaLong, long, long, long)          \
  THC_TORCH_FLOAT_TYPES(X)

/* Only the host's functions take one. The device's draw on PyTorch's own. */
typedef struct THGenerator THGenerator;
THC_API THGenerator *THGenerator_new(void);
THC_API void THGenerator_free(THGenerator *generator);
THC_API unsigned long THRandom_seed(THGenerator *generator);
THC_API void THRandom_manualSeed(THGenerator *generator, unsigned long seed);

/* The rest is the state and its comma on the device, and nothing on the host. */
#define THC_TORCH_DECLARE(Tensor, Indices, element, total, ...)                                 \
  THC_API void Tensor##_add(__VA_ARGS__ Tensor *result, Tensor *a, element value);              \
  THC_API void Tensor##_sub(__VA_ARGS__ Tensor *result, Tensor *a, element value);              \
  THC_API void Tensor##_mul(__VA_ARGS__ Tensor *result, Tensor *a, element value);              \
  THC_API void Tensor##_div(__VA_ARGS__ Tensor *result, Tensor *a, element value);              \
  THC_API void Tensor##_cadd(__VA_ARGS__ Tensor *result, Tensor *a, element factor, Tensor *b); \
  THC_API void Tensor##_csub(__VA_ARGS__ Tensor *result, Tensor *a, element factor, Tensor *b); \
  THC_API void Tensor##_cmul(__VA_ARGS__ Tensor *result, Tensor *a, Tensor *b);                 \
  THC_API void Tensor##_cdiv(__VA_ARGS__ Tensor *result, Tensor *a, Tensor *b);                 \
  THC_API total Tensor##_sumall(__VA_ARGS__ Tensor *a);                                         \
  THC_API void Tensor##_sum(__VA_ARGS__ Tensor *result, Tensor *a, int dimension, int keep);    \
  THC_API void Tensor##_scatterAdd(__VA_ARGS__ Tensor *result, int dimension, Indices *indices, Tensor *a);
#define THC_TORCH_DECLARE_BOTH(Host, Device, element, host_total, device_total)                             \
  THC_TORCH_DECLARE(TH##Host##Tensor, THLongTensor, element, host_total, )                                  \
  THC_TORCH_DECLARE(TH##Device##Tensor, THCudaLongTensor, element, device_total, THCState *state, )         \
  THC_API void TH##Host##Tensor##_bernoulli(TH##Host##Tensor *result, THGenerator *generator, double share); \
  THC_API void TH##Device##Tensor##_bernoulli(THCState *state, TH##Device##Tensor *result, double share);
THC_TORCH_ALL_TYPES(THC_TORCH_DECLARE_BOTH)
#undef THC_TORCH_DECLARE_BOTH
#undef THC_TORCH_DECLARE

#define THC_TORCH_DECLARE_BOTH(Host, Device, element, host_total, device_total)                                       \
  THC_API host_total TH##Host##Tensor##_normall(TH##Host##Tensor *a, element power);                                  \
  THC_API device_total TH##Device##Tensor##_normall(THCState *state, TH##Device##Tensor *a, element power);           \
  THC_API void TH##Host##Tensor##_uniform(TH##Host##Tensor *result, THGenerator *generator, double low, double high); \
  THC_API void TH##Device##Tensor##_uniform(THCState *state, TH##Device##Tensor *result, double low, double high);
THC_TORCH_FLOAT_TYPES(THC_TORCH_DECLARE_BOTH)
#undef THC_TORCH_DECLARE_BOTH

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
