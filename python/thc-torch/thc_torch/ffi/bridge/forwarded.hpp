// The arithmetic that THCForwarded.h declares, done by PyTorch's operators.
#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>
#include <ATen/ops/add.h>
#include <ATen/ops/div.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/sub.h>

#include "../../include/TH/THBlasOperand.h"
#include "memory.hpp"

namespace thc_torch {

enum class Operation { kAdd, kSubtract, kMultiply, kDivide };

inline at::Tensor view_of(const void *handle, c10::ScalarType scalar, bool on_gpu) {
  const Tensor &tensor = *static_cast<const Tensor *>(handle);
  if (tensor.nDimension == 0) return at::empty({0}, scalar);
  const size_t rank = tensor.nDimension;
  const auto device = on_gpu ? c10::Device(c10::kCUDA, tensor.storage->device) : c10::Device(c10::kCPU);
  char *data = static_cast<char *>(tensor.storage->data) + tensor.storageOffset * c10::elementSize(scalar);
  return at::from_blob(data, {tensor.size, rank}, {tensor.stride, rank}, at::TensorOptions(scalar).device(device));
}

inline void compute(Operation operation, at::Tensor result, const at::Tensor &a, const at::Tensor &b,
                    at::Scalar factor) {
  if (operation == Operation::kAdd) {
    at::add_out(result, a, b, factor);
  } else if (operation == Operation::kSubtract) {
    at::sub_out(result, a, b, factor);
  } else if (operation == Operation::kMultiply) {
    at::mul_out(result, a, b);
  } else if (result.is_floating_point()) {
    at::div_out(result, a, b);
  } else {
    at::div_out(result, a, b, "trunc");
  }
}

template <typename T>
void with_value(Operation operation, bool on_gpu, void *result, void *a, T value) {
  const auto scalar = c10::CppTypeToScalarType<T>::value;
  const OnCallsStream ordered;
  const auto b = at::empty({}, scalar).fill_(value);
  compute(operation, view_of(result, scalar, on_gpu), view_of(a, scalar, on_gpu), b, 1);
}

// TH pairs the elements in row-major order, whatever the shapes.
template <typename T>
void with_tensor(Operation operation, bool on_gpu, void *result, void *a, void *b, T factor) {
  const auto scalar = c10::CppTypeToScalarType<T>::value;
  const OnCallsStream ordered;
  const auto first = view_of(a, scalar, on_gpu), second = view_of(b, scalar, on_gpu);
  TORCH_CHECK(first.numel() == second.numel(), "sizes do not match: ", first.sizes(), " and ", second.sizes());
  compute(operation, view_of(result, scalar, on_gpu), first, second.reshape(first.sizes()), factor);
}

template <typename T>
at::Tensor view_as(const void *handle, bool on_gpu) {
  return view_of(handle, c10::CppTypeToScalarType<T>::value, on_gpu);
}

// In the wider type, as TH added.
template <typename Total, typename T>
Total sum_of_all(bool on_gpu, void *a) {
  const OnCallsStream ordered;
  return view_as<T>(a, on_gpu).sum(c10::CppTypeToScalarType<Total>::value).template item<Total>();
}

template <typename Total, typename T>
Total norm_of_all(bool on_gpu, void *a, T power) {
  const OnCallsStream ordered;
  return view_as<T>(a, on_gpu).to(c10::CppTypeToScalarType<Total>::value).norm(power).template item<Total>();
}

// `resize` comes after the sum, because the result may be the operand. A vector keeps its one dimension.
template <typename T, typename Resize>
void sum_along(bool on_gpu, void *result, void *a, int dimension, bool keep, Resize resize) {
  const OnCallsStream ordered;
  const auto operand = view_as<T>(a, on_gpu);
  TORCH_CHECK(dimension >= 0 && operand.numel() > 0, "dimension ", dimension, " out of range");
  const auto sums = operand.sum(dimension, keep || operand.dim() == 1);
  auto sizes = sums.sizes().vec();
  resize(static_cast<int>(sizes.size()), sizes.data());
  view_as<T>(result, on_gpu).copy_(sums);
}

template <typename T>
void scatter_add(bool on_gpu, void *result, int dimension, void *indices, void *a) {
  const OnCallsStream ordered;
  view_as<T>(result, on_gpu).scatter_add_(dimension, view_as<int64_t>(indices, on_gpu), view_as<T>(a, on_gpu));
}

template <typename T>
at::Tensor strided(bool on_gpu, const T *data, at::IntArrayRef sizes, at::IntArrayRef strides) {
  const auto device = on_gpu ? c10::Device(c10::kCUDA, THCDevice_get()) : c10::Device(c10::kCPU);
  const auto options = at::TensorOptions(c10::CppTypeToScalarType<T>::value).device(device);
  return data ? at::from_blob(const_cast<T *>(data), sizes, strides, options) : at::empty(sizes, options);
}

template <typename T>
at::Tensor matrix(bool on_gpu, const T *data, char trans, long rows, long columns, long given_leading) {
  const long leading = leading_dimension(trans, rows, columns, given_leading);
  if (is_transposed(trans)) return strided(on_gpu, data, {rows, columns}, {leading, 1});
  return strided(on_gpu, data, {rows, columns}, {1, leading});
}

}  // namespace thc_torch

#define THC_TORCH_WITH_VALUE(name, operation, Tensor, T, on_gpu, ...)                        \
  void Tensor##_##name(__VA_ARGS__ Tensor *result, Tensor *a, T value) {                     \
    Tensor##_resizeAs(THC_TORCH_STATE_##on_gpu result, a);                                   \
    thc_torch::with_value<T>(thc_torch::Operation::operation, on_gpu, result, a, value);     \
  }
#define THC_TORCH_WITH_FACTOR(name, operation, Tensor, T, on_gpu, ...)                       \
  void Tensor##_##name(__VA_ARGS__ Tensor *result, Tensor *a, T factor, Tensor *b) {         \
    Tensor##_resizeAs(THC_TORCH_STATE_##on_gpu result, a);                                   \
    thc_torch::with_tensor<T>(thc_torch::Operation::operation, on_gpu, result, a, b, factor); \
  }
#define THC_TORCH_WITH_TENSOR(name, operation, Tensor, T, on_gpu, ...)                       \
  void Tensor##_##name(__VA_ARGS__ Tensor *result, Tensor *a, Tensor *b) {                   \
    Tensor##_resizeAs(THC_TORCH_STATE_##on_gpu result, a);                                   \
    thc_torch::with_tensor<T>(thc_torch::Operation::operation, on_gpu, result, a, b, 1);     \
  }
#define THC_TORCH_STATE_false
#define THC_TORCH_STATE_true state,
#define THC_TORCH_SUMS(Indices, Total, Tensor, T, on_gpu, ...)                                          \
  Total Tensor##_sumall(__VA_ARGS__ Tensor *a) { return thc_torch::sum_of_all<Total, T>(on_gpu, a); }   \
  void Tensor##_sum(__VA_ARGS__ Tensor *result, Tensor *a, int dimension, int keep) {                   \
    thc_torch::sum_along<T>(on_gpu, result, a, dimension, keep, [&](int rank, long *sizes) {            \
      Tensor##_resizeNd(THC_TORCH_STATE_##on_gpu result, rank, sizes, nullptr);                         \
    });                                                                                                 \
  }                                                                                                     \
  void Tensor##_scatterAdd(__VA_ARGS__ Tensor *result, int dimension, Indices *indices, Tensor *a) {    \
    thc_torch::scatter_add<T>(on_gpu, result, dimension, indices, a);                                   \
  }
#define THC_TORCH_DEFINE(...)                          \
  THC_TORCH_WITH_VALUE(add, kAdd, __VA_ARGS__)         \
  THC_TORCH_WITH_VALUE(sub, kSubtract, __VA_ARGS__)    \
  THC_TORCH_WITH_VALUE(mul, kMultiply, __VA_ARGS__)    \
  THC_TORCH_WITH_VALUE(div, kDivide, __VA_ARGS__)      \
  THC_TORCH_WITH_FACTOR(cadd, kAdd, __VA_ARGS__)       \
  THC_TORCH_WITH_FACTOR(csub, kSubtract, __VA_ARGS__)  \
  THC_TORCH_WITH_TENSOR(cmul, kMultiply, __VA_ARGS__)  \
  THC_TORCH_WITH_TENSOR(cdiv, kDivide, __VA_ARGS__)
#define THC_TORCH_DEFINE_BOTH(Host, Device, T, HostTotal, DeviceTotal)                                            \
  THC_TORCH_DEFINE(TH##Host##Tensor, T, false, )                                                                  \
  THC_TORCH_DEFINE(TH##Device##Tensor, T, true, THCState *state, )                                                \
  THC_TORCH_SUMS(THLongTensor, HostTotal, TH##Host##Tensor, T, false, )                                           \
  THC_TORCH_SUMS(THCudaLongTensor, DeviceTotal, TH##Device##Tensor, T, true, THCState *state __attribute__((unused)), )  \
  void TH##Host##Tensor_bernoulli(TH##Host##Tensor *result, THGenerator *generator, double share) {               \
    thc_torch::view_as<T>(result, false).bernoulli_(share, generator->state);                                     \
  }                                                                                                               \
  void TH##Device##Tensor_bernoulli(THCState *, TH##Device##Tensor *result, double share) {                       \
    const thc_torch::OnCallsStream ordered;                                                                       \
    thc_torch::view_as<T>(result, true).bernoulli_(share);                                                        \
  }
#define THC_TORCH_DEFINE_FOR_FLOATS(Host, Device, T, HostTotal, DeviceTotal)                                      \
  HostTotal TH##Host##Tensor_normall(TH##Host##Tensor *a, T power) {                                              \
    return thc_torch::norm_of_all<HostTotal>(false, a, power);                                                    \
  }                                                                                                               \
  DeviceTotal TH##Device##Tensor_normall(THCState *, TH##Device##Tensor *a, T power) {                            \
    return thc_torch::norm_of_all<DeviceTotal>(true, a, power);                                                   \
  }                                                                                                               \
  void TH##Host##Tensor_uniform(TH##Host##Tensor *result, THGenerator *generator, double low, double high) {      \
    thc_torch::view_as<T>(result, false).uniform_(low, high, generator->state);                                   \
  }                                                                                                               \
  void TH##Device##Tensor_uniform(THCState *, TH##Device##Tensor *result, double low, double high) {              \
    const thc_torch::OnCallsStream ordered;                                                                       \
    thc_torch::view_as<T>(result, true).uniform_(low, high);                                                      \
  }

struct THGenerator {
  at::Generator state = at::detail::createCPUGenerator(c10::detail::getNonDeterministicRandom());
};

THGenerator *THGenerator_new() { return new THGenerator; }
void THGenerator_free(THGenerator *generator) { delete generator; }
unsigned long THRandom_seed(THGenerator *generator) { return generator->state.seed(); }
void THRandom_manualSeed(THGenerator *generator, unsigned long seed) { generator->state.set_current_seed(seed); }

THC_TORCH_ALL_TYPES(THC_TORCH_DEFINE_BOTH)
THC_TORCH_FLOAT_TYPES(THC_TORCH_DEFINE_FOR_FLOATS)

// With all of float's digits, as THC computed.
#define THC_TORCH_DEFINE_BLAS(gemm, gemv, T, on_gpu, ...)                                                           \
  void gemm(__VA_ARGS__ char transa, char transb, long m, long n, long k, T alpha, const T *a, long lda, const T *b, \
            long ldb, T beta, T *c, long ldc) {                                                                     \
    using namespace thc_torch;                                                                                      \
    const OnCallsStream ordered;                                                                                    \
    const at::NoTF32Guard exact;                                                                                    \
    matrix(on_gpu, c, 'n', m, n, ldc)                                                                               \
        .addmm_(matrix(on_gpu, a, transa, m, k, lda), matrix(on_gpu, b, transb, k, n, ldb), beta, alpha);           \
  }                                                                                                                 \
  void gemv(__VA_ARGS__ char trans, long m, long n, T alpha, const T *a, long lda, const T *x, long incx, T beta,   \
            T *y, long incy) {                                                                                      \
    using namespace thc_torch;                                                                                      \
    const OnCallsStream ordered;                                                                                    \
    const at::NoTF32Guard exact;                                                                                    \
    if (is_transposed(trans)) std::swap(m, n);                                                                      \
    strided(on_gpu, y, {m}, {incy})                                                                                 \
        .addmv_(matrix(on_gpu, a, trans, m, n, lda), strided(on_gpu, x, {n}, {incx}), beta, alpha);                 \
  }
THC_TORCH_DEFINE_BLAS(THFloatBlas_gemm, THFloatBlas_gemv, float, false, )
THC_TORCH_DEFINE_BLAS(THDoubleBlas_gemm, THDoubleBlas_gemv, double, false, )
THC_TORCH_DEFINE_BLAS(THCudaBlas_Sgemm, THCudaBlas_Sgemv, float, true, THCState *, )
THC_TORCH_DEFINE_BLAS(THCudaBlas_Dgemm, THCudaBlas_Dgemv, double, true, THCState *, )
