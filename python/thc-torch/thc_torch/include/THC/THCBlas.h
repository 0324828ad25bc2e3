// Column-major matrix products on PyTorch's cuBLAS handle, and so on its current stream.
// An extension need not link cuBLAS: libtorch_cuda has loaded it.
#pragma once

#include <TH/THBlasOperand.h>
#include <THC/THCGeneral.h>
#include <c10/util/TypeCast.h>

namespace thc_torch {

inline cublasOperation_t cublas_operation(char trans) { return is_transposed(trans) ? CUBLAS_OP_T : CUBLAS_OP_N; }

inline int cublas_int(int64_t value) { return c10::checked_convert<int>(value, "int, as cuBLAS needs"); }

// `extra` is the batch count of the batched routines, which otherwise take the same arguments.
template <typename Routine, typename T, typename Input, typename Output, typename... Extra>
void cublas_gemm(Routine routine, char transa, char transb, int64_t m, int64_t n, int64_t k, T alpha, Input a,
                 int64_t lda, Input b, int64_t ldb, T beta, Output c, int64_t ldc, Extra... extra) {
  THCublasCheck(routine(at::cuda::getCurrentCUDABlasHandle(), cublas_operation(transa), cublas_operation(transb),
                        cublas_int(m), cublas_int(n), cublas_int(k), &alpha, a,
                        cublas_int(leading_dimension(transa, m, k, lda)), b,
                        cublas_int(leading_dimension(transb, k, n, ldb)), &beta, c,
                        cublas_int(leading_dimension('n', m, n, ldc)), cublas_int(extra)...));
}

template <typename Routine, typename T>
void cublas_gemv(Routine routine, char trans, int64_t m, int64_t n, T alpha, const T *a, int64_t lda, const T *x,
                 int64_t incx, T beta, T *y, int64_t incy) {
  THCublasCheck(routine(at::cuda::getCurrentCUDABlasHandle(), cublas_operation(trans), cublas_int(m), cublas_int(n),
                        &alpha, a, cublas_int(leading_dimension('n', m, n, lda)), x, cublas_int(incx), &beta, y,
                        cublas_int(incy)));
}

}  // namespace thc_torch

#define THC_TORCH_DEFINE_BLAS(P, T)                                                                                  \
  inline void THCudaBlas_##P##gemv(THCState *, char trans, int64_t m, int64_t n, T alpha, const T *a, int64_t lda,   \
                                   const T *x, int64_t incx, T beta, T *y, int64_t incy) {                           \
    thc_torch::cublas_gemv(cublas##P##gemv, trans, m, n, alpha, a, lda, x, incx, beta, y, incy);                     \
  }                                                                                                                  \
  inline void THCudaBlas_##P##gemm(THCState *, char transa, char transb, int64_t m, int64_t n, int64_t k, T alpha,   \
                                   const T *a, int64_t lda, const T *b, int64_t ldb, T beta, T *c, int64_t ldc) {    \
    thc_torch::cublas_gemm(cublas##P##gemm, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);           \
  }                                                                                                                  \
  inline void THCudaBlas_##P##gemmBatched(THCState *, char transa, char transb, int64_t m, int64_t n, int64_t k,     \
                                          T alpha, const T *const a[], int64_t lda, const T *const b[], int64_t ldb, \
                                          T beta, T *const c[], int64_t ldc, int64_t batch_count) {                  \
    thc_torch::cublas_gemm(cublas##P##gemmBatched, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc,     \
                           batch_count);                                                                             \
  }

THC_TORCH_DEFINE_BLAS(S, float)
THC_TORCH_DEFINE_BLAS(D, double)
#undef THC_TORCH_DEFINE_BLAS
