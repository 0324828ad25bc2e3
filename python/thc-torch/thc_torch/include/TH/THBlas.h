// Column-major matrix products on the host, through ATen: PyTorch does not promise to export its BLAS.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>
#include <TH/THBlasOperand.h>

namespace thc_torch {

template <typename T>
at::Tensor host_view(const T *data, at::IntArrayRef sizes, at::IntArrayRef strides) {
  return at::from_blob(const_cast<T *>(data), sizes, strides, at::TensorOptions(c10::CppTypeToScalarType<T>::value));
}

template <typename T>
at::Tensor host_matrix(const T *data, char trans, int64_t rows, int64_t columns, int64_t given_leading) {
  const int64_t leading = leading_dimension(trans, rows, columns, given_leading);
  if (is_transposed(trans)) return host_view(data, {rows, columns}, {leading, 1});
  return host_view(data, {rows, columns}, {1, leading});
}

}  // namespace thc_torch

#define THC_TORCH_DEFINE_BLAS(Real, T)                                                                               \
  inline void TH##Real##Blas_gemv(char trans, int64_t m, int64_t n, T alpha, const T *a, int64_t lda, const T *x,    \
                                  int64_t incx, T beta, T *y, int64_t incy) {                                        \
    if (thc_torch::is_transposed(trans)) std::swap(m, n);                                                            \
    thc_torch::host_view(y, {m}, {incy})                                                                             \
        .addmv_(thc_torch::host_matrix(a, trans, m, n, lda), thc_torch::host_view(x, {n}, {incx}), beta, alpha);     \
  }                                                                                                                  \
  inline void TH##Real##Blas_gemm(char transa, char transb, int64_t m, int64_t n, int64_t k, T alpha, const T *a,    \
                                  int64_t lda, const T *b, int64_t ldb, T beta, T *c, int64_t ldc) {                 \
    thc_torch::host_matrix(c, 'n', m, n, ldc)                                                                        \
        .addmm_(thc_torch::host_matrix(a, transa, m, k, lda), thc_torch::host_matrix(b, transb, k, n, ldb), beta,    \
                alpha);                                                                                              \
  }

THC_TORCH_DEFINE_BLAS(Float, float)
THC_TORCH_DEFINE_BLAS(Double, double)
#undef THC_TORCH_DEFINE_BLAS
