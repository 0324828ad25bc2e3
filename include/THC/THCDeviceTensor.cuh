// A view of device memory with sizes and strides, which a kernel takes by value and indexes as `tensor[i][j]`.
#ifndef THC_DEVICE_TENSOR_INC
#define THC_DEVICE_TENSOR_INC

#include <assert.h>
#include <cuda_runtime.h>

#include "THCGeneral.h"

#define thc_static_assert(condition) static_assert(condition, #condition)

#define THC_VIEW __host__ __device__ __forceinline__
#ifdef __CUDA_ARCH__
#define THC_VIEW_CHECK(condition, message) assert((condition) && message)
#else
#define THC_VIEW_CHECK(condition, message) \
  if (!(condition)) THError(message)
#endif

template <typename T>
struct DefaultPtrTraits {
  typedef T *PtrType;
};

template <typename T>
struct RestrictPtrTraits {
  typedef T *__restrict__ PtrType;
};

template <typename T, int Dim, typename IndexT = int, template <typename> class PtrTraits = DefaultPtrTraits>
class THCDeviceTensor;

namespace thc_detail {

// What tensors, their slices and their elements can all do with their first address.
template <typename T, template <typename> class PtrTraits>
class DeviceAddress {
 public:
  THC_VIEW T *data() const { return data_; }

  template <typename U>
  THC_VIEW U *dataAs() const {
    return reinterpret_cast<U *>(data_);
  }

  template <typename U>
  THC_VIEW U &as() const {
    return *dataAs<U>();
  }

#ifdef __CUDACC__
  __device__ __forceinline__ T ldg() const { return __ldg(data()); }

  template <typename U>
  __device__ __forceinline__ U ldgAs() const {
    return __ldg(dataAs<U>());
  }
#endif

 protected:
  THC_VIEW explicit DeviceAddress(T *address) : data_(address) {}

 private:
  typename PtrTraits<T>::PtrType data_;
};

}  // namespace thc_detail

namespace detail {

// The last `SubDim` dimensions of a tensor, which must outlive it.
template <typename Tensor, int SubDim, template <typename> class PtrTraits>
class THCDeviceSubTensor : public thc_detail::DeviceAddress<typename Tensor::DataType, PtrTraits> {
  typedef typename Tensor::DataType T;
  typedef typename Tensor::IndexType Index;

 public:
  THC_VIEW THCDeviceSubTensor(const Tensor &tensor, T *address)
      : thc_detail::DeviceAddress<T, PtrTraits>(address), tensor_(tensor) {}

  THC_VIEW THCDeviceSubTensor<Tensor, SubDim - 1, PtrTraits> operator[](Index index) const {
    return {tensor_, this->data() + index * tensor_.strides()[Tensor::NumDim - SubDim]};
  }

  THC_VIEW T *operator&() const { return this->data(); }

  THC_VIEW THCDeviceTensor<T, SubDim, Index, PtrTraits> view() const {
    return tensor_.template view<SubDim>(this->data());
  }

 private:
  const Tensor &tensor_;
};

// One element.
template <typename Tensor, template <typename> class PtrTraits>
class THCDeviceSubTensor<Tensor, 0, PtrTraits>
    : public thc_detail::DeviceAddress<typename Tensor::DataType, PtrTraits> {
  typedef typename Tensor::DataType T;

 public:
  THC_VIEW THCDeviceSubTensor(const Tensor &, T *address) : thc_detail::DeviceAddress<T, PtrTraits>(address) {}
  THCDeviceSubTensor(const THCDeviceSubTensor &) = default;

  THC_VIEW operator T &() const { return *this->data(); }
  THC_VIEW T *operator&() const { return this->data(); }

  THC_VIEW THCDeviceSubTensor &operator=(T value) {
    *this->data() = value;
    return *this;
  }

  THC_VIEW THCDeviceSubTensor &operator=(const THCDeviceSubTensor &other) { return *this = *other.data(); }
};

}  // namespace detail

template <typename T, int Dim, typename IndexT, template <typename> class PtrTraits>
class THCDeviceTensor : public thc_detail::DeviceAddress<T, PtrTraits> {
  static_assert(Dim > 0, "a THCDeviceTensor has at least one dimension");
  typedef thc_detail::DeviceAddress<T, PtrTraits> Address;
  template <int NewDim>
  using WithDim = THCDeviceTensor<T, NewDim, IndexT, PtrTraits>;

 public:
  enum { NumDim = Dim };
  typedef T DataType;
  typedef IndexT IndexType;
  typedef typename PtrTraits<T>::PtrType DataPtrType;
  typedef THCDeviceTensor TensorType;

  THC_VIEW THCDeviceTensor() : Address(nullptr) {
    for (int at = 0; at < Dim; at++) size_[at] = 0, stride_[at] = 1;
  }

  THC_VIEW THCDeviceTensor(T *address, const IndexT sizes[Dim]) : Address(address) {
    for (int at = Dim - 1; at >= 0; at--) {
      size_[at] = sizes[at];
      stride_[at] = at == Dim - 1 ? 1 : size_[at + 1] * stride_[at + 1];
    }
  }

  THC_VIEW THCDeviceTensor(T *address, const IndexT sizes[Dim], const IndexT strides[Dim]) : Address(address) {
    for (int at = 0; at < Dim; at++) size_[at] = sizes[at], stride_[at] = strides[at];
  }

  THC_VIEW ::detail::THCDeviceSubTensor<THCDeviceTensor, Dim - 1, PtrTraits> operator[](IndexT index) const {
    return {*this, this->data() + index * stride_[0]};
  }

  // An int for any IndexT, because callers pass these to overloads such as min.
  THC_VIEW int getSize(int at) const { return static_cast<int>(size_[at]); }
  THC_VIEW int getStride(int at) const { return static_cast<int>(stride_[at]); }
  THC_VIEW const IndexT *sizes() const { return size_; }
  THC_VIEW const IndexT *strides() const { return stride_; }

  THC_VIEW ptrdiff_t numElements() const {
    ptrdiff_t count = 1;
    for (int at = 0; at < Dim; at++) count *= size_[at];
    return count;
  }

  template <int OtherDim>
  THC_VIEW bool isSameSizeAndStride(const THCDeviceTensor<T, OtherDim, IndexT, PtrTraits> &other) const {
    bool same = Dim == OtherDim;
    for (int at = 0; same && at < Dim; at++) same = size_[at] == other.sizes()[at] && stride_[at] == other.strides()[at];
    return same;
  }

  THC_VIEW bool isContiguous() const {
    IndexT size, stride;
    return merge(0, Dim, size, stride) && (size <= 1 || stride == 1);
  }

  THC_VIEW bool isContiguousDim(int at) const {
    return at == Dim - 1 || (at < Dim - 1 && stride_[at] == size_[at + 1] * stride_[at + 1]);
  }

  // Whether a step of the dimension before this one passes over all of this one.
  THC_VIEW bool isConsistentlySized(int at) const {
    if (at < 0 || at >= Dim || stride_[at] <= 0) return false;
    return at == 0 ? size_[0] > 0 : stride_[at - 1] / stride_[at] >= size_[at];
  }

  THC_VIEW bool isConsistentlySized() const {
    bool consistent = true;
    for (int at = 0; consistent && at < Dim; at++) consistent = isConsistentlySized(at);
    return consistent;
  }

  template <typename U>
  THC_VIEW THCDeviceTensor<U, Dim, IndexT, PtrTraits> cast() const {
    static_assert(sizeof(U) == sizeof(T), "a cast keeps the size of an element");
    return {this->template dataAs<U>(), size_, stride_};
  }

  THC_VIEW THCDeviceTensor transpose(int first, int second) const {
    THC_VIEW_CHECK(first >= 0 && first < Dim, "dim1 out of bounds");
    THC_VIEW_CHECK(second >= 0 && second < Dim, "dim2 out of bounds");
    THCDeviceTensor turned = *this;
    turned.size_[first] = size_[second], turned.stride_[first] = stride_[second];
    turned.size_[second] = size_[first], turned.stride_[second] = stride_[first];
    return turned;
  }

  // Adds dimensions of size 1 in front.
  template <int NewDim>
  THC_VIEW WithDim<NewDim> upcastOuter() const {
    return padded<NewDim>(NewDim - Dim, size_[0] * stride_[0]);
  }

  template <int NewDim>
  THC_VIEW WithDim<NewDim> upcastInner() const {
    return padded<NewDim>(0, 1);
  }

  // Merges the first dimensions into one.
  template <int NewDim>
  THC_VIEW WithDim<NewDim> downcastOuter() const {
    return merged<NewDim>(0);
  }

  template <int NewDim>
  THC_VIEW WithDim<NewDim> downcastInner() const {
    return merged<NewDim>(NewDim - 1);
  }

  // The last dimensions, starting at that address.
  template <int SubDim>
  THC_VIEW WithDim<SubDim> view(T *address) const {
    static_assert(SubDim < Dim, "a view has fewer dimensions");
    return {address, size_ + (Dim - SubDim), stride_ + (Dim - SubDim)};
  }

  template <int SubDim>
  THC_VIEW WithDim<SubDim> view() const {
    return view<SubDim>(this->data());
  }

  void zero(cudaStream_t stream = 0) {
    if (!isContiguous()) THError("fillAsync only works on contiguous data");
    THCudaCheck(cudaMemsetAsync(this->data(), 0, numElements() * sizeof(T), stream));
  }

 private:
  // The one dimension that those in [first, end) amount to. False if their elements are not evenly spaced.
  THC_VIEW bool merge(int first, int end, IndexT &size, IndexT &stride) const {
    size = 1, stride = stride_[end - 1];
    for (int at = end - 1; at >= first; at--) {
      if (size_[at] == 1) continue;
      if (size == 1) stride = stride_[at];
      if (size != 0 && stride_[at] != size * stride) return false;
      size *= size_[at];
    }
    return true;
  }

  template <int NewDim>
  THC_VIEW WithDim<NewDim> merged(int first) const {
    static_assert(NewDim < Dim, "a downcast has fewer dimensions");
    IndexT sizes[NewDim], strides[NewDim];
    for (int at = 0; at < NewDim; at++) {
      const int from = at < first ? at : at + Dim - NewDim;
      sizes[at] = size_[from], strides[at] = stride_[from];
    }
    if (!merge(first, first + Dim - NewDim + 1, sizes[first], strides[first])) {
      THC_VIEW_CHECK(false, "Can only downcast contiguous tensors");
    }
    return {this->data(), sizes, strides};
  }

  template <int NewDim>
  THC_VIEW WithDim<NewDim> padded(int in_front, IndexT padding_stride) const {
    static_assert(NewDim > Dim, "an upcast has more dimensions");
    IndexT sizes[NewDim], strides[NewDim];
    for (int at = 0; at < NewDim; at++) sizes[at] = 1, strides[at] = padding_stride;
    for (int at = 0; at < Dim; at++) sizes[in_front + at] = size_[at], strides[in_front + at] = stride_[at];
    return {this->data(), sizes, strides};
  }

  IndexT size_[Dim], stride_[Dim];
};

#undef THC_VIEW
#undef THC_VIEW_CHECK

#endif
