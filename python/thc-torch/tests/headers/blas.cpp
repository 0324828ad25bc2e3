// The host and device matrix products against ATen's. A row-major tensor is the transpose of what BLAS sees.
#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>
#include <TH/TH.h>
#include <THC/THC.h>

#include "check.h"

// Small integers, so that every product is exact.
static at::Tensor filled(int64_t rows, int64_t columns, at::TensorOptions options) {
  return at::arange(rows * columns, options).remainder(7).view({rows, columns});
}

template <typename T, typename Gemm, typename Gemv>
static void checkProducts(at::Device device, Gemm gemm, Gemv gemv) {
  const auto options = at::TensorOptions(c10::CppTypeToScalarType<T>::value).device(device);
  const auto data = [](const at::Tensor &tensor) { return tensor.data_ptr<T>(); };
  const int64_t m = 2, n = 3, k = 4;
  for (const char transa : {'n', 't'}) {
    const auto a = transa == 'n' ? filled(k, m, options) : filled(m, k, options);
    const auto left = transa == 'n' ? a.t() : a;
    for (const char transb : {'N', 'T'}) {
      const auto b = transb == 'N' ? filled(n, k, options) : filled(k, n, options);
      const auto c = filled(n, m + 1, options).narrow(1, 0, m);
      const auto expected = left.mm(transb == 'N' ? b.t() : b).mul(2).add(c.t(), 3);
      gemm(transa, transb, m, n, k, 2, data(a), a.size(1), data(b), b.size(1), 3, data(c), m + 1);
      EXPECT(c.t().equal(expected));
    }
    const auto x = filled(k, 2, options).select(1, 1), y = filled(m, 3, options).select(1, 1);
    const auto expected = left.mv(x).mul(2).add(y, 3);
    gemv(transa, a.size(1), a.size(0), 2, data(a), a.size(1), data(x), 2, 3, data(y), 3);
    EXPECT(y.equal(expected));
  }

  // One column may have any leading dimension, and a beta of 0 ignores what the output held.
  const auto a = filled(k, m, options), b = filled(1, k, options), c = filled(1, m, options).fill_(NAN);
  gemm('n', 'n', m, 1, k, 1, data(a), m, data(b), 1, 0, data(c), 1);
  EXPECT(c.equal(b.mm(a)));
  EXPECT_ERROR(gemm('x', 'n', m, 1, k, 1, data(a), m, data(b), k, 0, data(c), m), "trans must be");
  EXPECT_ERROR(gemm('n', 'n', m, 1, k, 1, data(a), 1, data(b), k, 0, data(c), m), "should be at least 2");
}

static at::Tensor addressesOfSlices(const at::Tensor &batch) {
  const auto address = [&](int i) { return reinterpret_cast<int64_t>(batch[i].data_ptr()); };
  return at::tensor({address(0), address(1)}, batch.options().dtype(at::kLong));
}

static void checkBatched(THCState *state) {
  const auto options = at::TensorOptions(at::kFloat).device(at::kCUDA);
  const auto a = filled(8, 2, options).view({2, 4, 2}), b = filled(6, 4, options).view({2, 3, 4});
  const auto c = a.new_zeros({2, 3, 2});
  const auto as = addressesOfSlices(a), bs = addressesOfSlices(b), cs = addressesOfSlices(c);
  THCudaBlas_SgemmBatched(state, 'n', 'n', 2, 3, 4, 1, static_cast<const float **>(as.data_ptr()), 2,
                          static_cast<const float **>(bs.data_ptr()), 4, 0, static_cast<float **>(cs.data_ptr()), 2, 2);
  EXPECT(c.equal(b.bmm(a)));
}

int main() {
  checkProducts<float>(at::kCPU, THFloatBlas_gemm, THFloatBlas_gemv);
  checkProducts<double>(at::kCPU, THDoubleBlas_gemm, THDoubleBlas_gemv);

  THCState *state = at::globalContext().lazyInitCUDA();
  const auto withState = [=](auto routine) { return [=](auto... arguments) { routine(state, arguments...); }; };
  c10::cuda::setCurrentCUDAStream(c10::cuda::getStreamFromPool());
  checkProducts<float>(at::kCUDA, withState(THCudaBlas_Sgemm), withState(THCudaBlas_Sgemv));
  checkProducts<double>(at::kCUDA, withState(THCudaBlas_Dgemm), withState(THCudaBlas_Dgemv));
  checkBatched(state);
}
