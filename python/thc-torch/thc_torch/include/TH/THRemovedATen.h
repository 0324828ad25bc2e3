/* What ATen has dropped since 1.x and code of the THC years relies on. Files with no THC include need it too, so the
   wheel forces it into every file of an extension; that is why it includes next to nothing and is harmless in C. */
#ifndef THC_TORCH_REMOVED_ATEN_H
#define THC_TORCH_REMOVED_ATEN_H
#ifdef __cplusplus

/* 206 for PyTorch 2.6. */
#if !defined(TORCH_STABLE_ONLY) && !defined(TORCH_TARGET_VERSION) && \
    __has_include(<torch/csrc/api/include/torch/version.h>)
#include <torch/csrc/api/include/torch/version.h>
#endif
#define THC_TORCH_VERSION (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR)

#ifndef AT_CHECK
#define AT_CHECK TORCH_CHECK
#endif

#if !defined(CHECK_EQ) && THC_TORCH_VERSION >= 113
#define CHECK_EQ TORCH_CHECK_EQ
#define CHECK_NE TORCH_CHECK_NE
#define CHECK_LT TORCH_CHECK_LT
#define CHECK_LE TORCH_CHECK_LE
#define CHECK_GT TORCH_CHECK_GT
#define CHECK_GE TORCH_CHECK_GE
#endif

namespace detail {

/* For AT_DISPATCH_*(tensor.type(), ...). As a template it loses to PyTorch's own overload where that still exists. */
template <typename TypeProperties>
auto scalar_type(const TypeProperties &type) -> decltype(type.scalarType()) {
  return type.scalarType();
}

}  // namespace detail

#if THC_TORCH_VERSION < 200
/* Some dispatch macros of these versions also print their argument. Not in `at`, where it would hide c10's. */
template <typename TypeProperties>
auto toString(const TypeProperties &type) -> decltype(type.scalarType(), type.toString()) {
  return type.toString();
}
#endif

#endif
#endif
