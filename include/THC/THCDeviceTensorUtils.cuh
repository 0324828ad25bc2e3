// Makes a THCDeviceTensor of a tensor.
#ifndef THC_DEVICE_TENSOR_UTILS_INC
#define THC_DEVICE_TENSOR_UTILS_INC

#include <limits>

#include "THCDeviceTensor.cuh"
#include "THCTensor.h"

namespace thc_detail {

// A tensor of any type, whose dimensions can be added to and merged at run time.
struct Layout {
  enum { kMostDimensions = 25 };
  int rank;
  long sizes[kMostDimensions], strides[kMostDimensions];

  void addOuter() {
    for (int at = rank++; at > 0; at--) sizes[at] = sizes[at - 1], strides[at] = strides[at - 1];
    sizes[0] = 1, strides[0] = sizes[1] * strides[1];
  }

  void mergeOuter() {
    const THCDeviceTensor<char, 1, long> outer =
        THCDeviceTensor<char, 2, long>(nullptr, sizes, strides).downcastOuter<1>();
    sizes[1] = outer.sizes()[0], strides[1] = outer.strides()[0];
    for (int at = 1; at < rank; at++) sizes[at - 1] = sizes[at], strides[at - 1] = strides[at];
    rank--;
  }

  template <typename View>
  View view(typename View::DataType *data) const {
    typedef typename View::IndexType Index;
    if (rank != View::NumDim) THError("THCudaTensor dimension mismatch: it has %d, not %d", rank, int{View::NumDim});
    const unsigned long most = (std::numeric_limits<Index>::max)();
    Index narrow_sizes[View::NumDim], narrow_strides[View::NumDim];
    unsigned long last = 0;
    for (int at = 0; at < rank; at++) {
      if (sizes[at] > 0) last += (sizes[at] - 1) * strides[at];
      if (last > most || static_cast<unsigned long>(sizes[at]) > most) {
        THError("THCudaTensor sizes too large for THCDeviceTensor conversion");
      }
      narrow_sizes[at] = static_cast<Index>(sizes[at]), narrow_strides[at] = static_cast<Index>(strides[at]);
    }
    return View(data, narrow_sizes, narrow_strides);
  }
};

template <typename T>
struct TensorOf;

template <typename T>
struct TensorOf<const T> : TensorOf<T> {};

#define THC_GENERIC_FILE "generic/THCDeviceTensorUtils.cuh"
#include "THCGenerateEveryType.h"

}  // namespace thc_detail

template <typename T, int Dim, typename IndexT = int, template <typename> class PtrTraits = DefaultPtrTraits>
THCDeviceTensor<T, Dim, IndexT, PtrTraits> toDeviceTensor(
    THCState *state, typename thc_detail::TensorOf<T>::Handle *tensor) {
  typedef thc_detail::TensorOf<T> Of;
  return Of::layout(state, tensor).template view<THCDeviceTensor<T, Dim, IndexT, PtrTraits>>(Of::data(state, tensor));
}

// Also adds dimensions in front, or merges the first ones, until there are `Dim`.
template <typename T, int Dim, typename IndexT = int, template <typename> class PtrTraits = DefaultPtrTraits>
THCDeviceTensor<T, Dim, IndexT, PtrTraits> toDeviceTensorCast(
    THCState *state, typename thc_detail::TensorOf<T>::Handle *tensor) {
  static_assert(Dim <= thc_detail::Layout::kMostDimensions, "too many dimensions");
  typedef thc_detail::TensorOf<T> Of;
  thc_detail::Layout layout = Of::layout(state, tensor);
  if (layout.rank == 0) THError("THCDeviceTensor dimension size not supported");
  while (layout.rank < Dim) layout.addOuter();
  while (layout.rank > Dim) layout.mergeOuter();
  return layout.view<THCDeviceTensor<T, Dim, IndexT, PtrTraits>>(Of::data(state, tensor));
}

#endif
