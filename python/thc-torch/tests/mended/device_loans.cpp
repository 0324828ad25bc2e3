// Lends "GPU" tensors with no GPU: their memory is the CPU's, which libTHC's host backend takes for a device's.
#include <c10/core/DeviceGuard.h>

#include "loans.hpp"

using namespace thc_torch;

extern "C" THCState THC_defaultState;

// Changes libTHC's device, as the real one does through the CUDA runtime.
struct Guard : c10::impl::NoOpDeviceGuardImpl<c10::kCUDA> {
  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device old(c10::kCUDA, THCDevice_get());
    THCDevice_set(device.index());
    return old;
  }
  void uncheckedSetDevice(c10::Device device) const noexcept override { THCDevice_set(device.index()); }
};

static at::Tensor over(float *data, c10::IntArrayRef sizes, int device) {
  const size_t bytes = c10::multiply_integers(sizes) * sizeof(float);
  c10::Storage storage({}, bytes, c10::DataPtr(data, c10::Device(c10::kCUDA, device)), nullptr, false);
  const c10::DispatchKeySet keys(c10::DispatchKey::CUDA);
  auto tensor = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), keys, caffe2::TypeMeta::Make<float>());
  tensor.unsafeGetTensorImpl()->set_sizes_contiguous(sizes);
  return tensor;
}

static THCudaTensor *lend(Loans &loans, const at::Tensor &tensor) {
  const Type &type = *find_type(c10::kFloat, tensor.device());
  return reinterpret_cast<THCudaTensor *>(loans.lend_tensor(type, *tensor.unsafeGetTensorImpl()));
}

// Each call has the handles of the one before, and must see nothing of its memory, shape or device.
static void fill_and_flatten(c10::IntArrayRef sizes, int device) {
  const long count = c10::multiply_integers(sizes);
  std::vector<float> memory(count + 1);
  const at::Tensor tensor = over(memory.data(), sizes, device);
  {
    const c10::DeviceGuard guard(tensor.device());
    Loans loans;
    THCudaTensor *handle = lend(loans, tensor);
    TORCH_CHECK(THCudaTensor_getDevice(nullptr, handle) == device);
    TORCH_CHECK(THCudaStorage_size(nullptr, handle->storage) == count);
    THCudaTensor_fill(nullptr, handle, 2);
    THCudaTensor_resize1d(nullptr, handle, count);
    loans.write_back_changes();
    THCDevice_synchronize(device);
  }
  TORCH_CHECK(std::count(memory.begin(), memory.end(), 2) == count && memory.back() == 0);
  TORCH_CHECK(tensor.dim() <= 1 && tensor.numel() == count && tensor.storage().use_count() == 1);
}

static void keep_a_view() {
  float memory[] = {1, 2};
  THCudaTensor *view;
  {
    const at::Tensor tensor = over(memory, {2}, 0);
    Loans loans;
    view = THCudaTensor_newNarrow(nullptr, lend(loans, tensor), 0, 1, 1);
  }
  fill_and_flatten({5}, 0);
  TORCH_CHECK(THCudaTensor_get1d(nullptr, view, 0) == 2 && THCudaTensor_data(nullptr, view) == memory + 1);
  THCudaTensor_free(nullptr, view);
}

int main() {
  THC_defaultState.cudaDeviceAllocator = &pytorch_allocator;
  static const Guard guard;
  const c10::impl::DeviceGuardImplRegistrar registered(c10::kCUDA, &guard);
  for (int device : {0, 1, 0}) {
    for (const auto &sizes : std::vector<std::vector<long>>{{2, 3, 4}, {7}, {}, {0}, {3, 2}}) {
      fill_and_flatten(sizes, device);
    }
  }
  keep_a_view();
}
