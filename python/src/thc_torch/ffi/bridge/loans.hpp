// Note [Lent tensors]: each tensor of a call gets a TH or THC handle over PyTorch's own memory, and takes the handle's
// shape afterwards. Old code frees tensors that it was only lent, and forgets to free what newContiguous gave it, so
// such a handle is not counted and ends with the call. Calling retain on it turns counting on, and then it lives, like
// any view that the C code makes, until the C code frees it.
#pragma once

#include <c10/util/SmallVector.h>
#include <torch/csrc/api/include/torch/version.h>

#include <memory>

#include "memory.hpp"

namespace thc_torch {

// TH has neither scalars nor sizes of 0.
struct ClassicShape {
  explicit ClassicShape(const c10::TensorImpl &tensor) {
    if (tensor.numel() == 0) return;
    sizes.assign(tensor.sizes().begin(), tensor.sizes().end());
    strides.assign(tensor.strides().begin(), tensor.strides().end());
    if (sizes.empty()) sizes = strides = {1};
  }

  bool describes(const Tensor &handle) const {
    return static_cast<size_t>(handle.nDimension) == sizes.size() &&
           std::equal(sizes.begin(), sizes.end(), handle.size) &&
           std::equal(strides.begin(), strides.end(), handle.stride);
  }

  c10::SmallVector<long, 6> sizes, strides;
};

inline void *writable_data(const c10::Storage &storage) {
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 201
  return storage.mutable_data();
#else
  return storage.data_ptr().get();
#endif
}

// The PyTorch storage behind a handle. One that the C code made itself is handed over without a copy.
inline c10::Storage pytorch_storage(const Type &type, Storage *handle) {
  if (handle->allocator == &device_lender || static_cast<void *>(handle->allocator) == &host_lender) {
    return *static_cast<c10::Storage *>(handle->allocatorContext);
  }
  using Owner = std::pair<const Type *, Storage *>;
  const auto release = [](void *context) {
    const std::unique_ptr<Owner> owner(static_cast<Owner *>(context));
    owner->first->free_storage(owner->second);
  };
  type.retain_storage(handle);
  // PyTorch could not follow it.
  handle->flag &= ~TH_STORAGE_RESIZABLE;
  const auto device = type.on_gpu ? c10::Device(c10::kCUDA, handle->device) : c10::Device(c10::kCPU);
  c10::Allocator *allocator = at::empty({0}, device).storage().allocator();
  return c10::Storage(c10::Storage::use_byte_size_t(), handle->size * c10::elementSize(type.scalar),
                      c10::DataPtr(handle->data, new Owner(&type, handle), release, device), allocator, true);
}

inline void write_back(const Type &type, const Tensor &handle, c10::TensorImpl &tensor) {
  const bool was_allowed = tensor.allow_tensor_metadata_change();
  tensor.set_allow_tensor_metadata_change(true);
  if (handle.storage) tensor.set_storage_keep_dtype(pytorch_storage(type, handle.storage));
  tensor.set_storage_offset(handle.storageOffset);
  if (handle.nDimension > 0) {
    const size_t rank = handle.nDimension;
    tensor.set_sizes_and_strides(c10::IntArrayRef(handle.size, rank), c10::IntArrayRef(handle.stride, rank));
  } else {
    tensor.set_sizes_contiguous({0});
  }
  tensor.set_allow_tensor_metadata_change(was_allowed);
}

// The handles of one call. Arguments that share a tensor or a storage share its handle, and so see it resized.
class Loans {
 public:
  Loans() = default;
  Loans(const Loans &) = delete;

  ~Loans() {
    for (const auto &loan : tensors_) {
      loan.handle->flag |= TH_TENSOR_REFCOUNTED;
      loan.type->free_tensor(loan.handle);
    }
    for (const auto &loan : storages_) {
      const int held = std::min<int>(loan.handle->refcount, kStorageReferences);
      if (loan.handle->refcount > held) {
        loan.handle->flag |= TH_STORAGE_FREEMEM;
      } else {
        delete loan.owner;
      }
      for (int i = 0; i < held; i++) loan.type->free_storage(loan.handle);
    }
  }

  Storage *lend_storage(const Type &type, const c10::Storage &storage) {
    for (const auto &loan : storages_) {
      if (loan.type == &type && loan.owner->is_alias_of(storage)) return loan.handle;
    }
    // libTHC takes an empty storage to be on the current device.
    c10::OptionalDeviceGuard device;
    if (type.on_gpu && storage.nbytes() == 0) device.reset_device(storage.device());
    auto owner = std::make_unique<c10::Storage>(storage);
    void *lender = type.on_gpu ? static_cast<void *>(&device_lender) : &host_lender;
    Storage *handle =
        type.new_storage(writable_data(storage), storage.nbytes() / c10::elementSize(type.scalar), lender, owner.get());
    handle->flag = TH_STORAGE_REFCOUNTED | (storage.resizable() ? TH_STORAGE_RESIZABLE : 0);
    for (int i = 1; i < kStorageReferences; i++) type.retain_storage(handle);
    storages_.push_back({&type, owner.release(), handle});
    return handle;
  }

  Tensor *lend_tensor(const Type &type, c10::TensorImpl &tensor) {
    for (const auto &loan : tensors_) {
      if (loan.tensor == &tensor) return loan.handle;
    }
    ClassicShape shape(tensor);
    Storage *storage = lend_storage(type, tensor.storage());
    Tensor *handle =
        type.new_tensor(storage, tensor.storage_offset(), shape.sizes.size(), shape.sizes.data(), shape.strides.data());
    handle->flag &= ~TH_TENSOR_REFCOUNTED;
    tensors_.push_back({&type, &tensor, handle, storage});
    return handle;
  }

  void write_back_changes() const {
    for (const auto &loan : tensors_) {
      const Tensor &handle = *loan.handle;
      if (handle.storage != loan.storage || handle.storageOffset != loan.tensor->storage_offset() ||
          !ClassicShape(*loan.tensor).describes(handle)) {
        write_back(*loan.type, handle, *loan.tensor);
      }
    }
  }

 private:
  // One is spare, for code that frees a storage which it was only lent.
  enum : int { kStorageReferences = 2 };

  struct StorageLoan {
    const Type *type;
    c10::Storage *owner;
    Storage *handle;
  };
  struct TensorLoan {
    const Type *type;
    c10::TensorImpl *tensor;
    Tensor *handle;
    Storage *storage;
  };

  c10::SmallVector<StorageLoan, 16> storages_;
  c10::SmallVector<TensorLoan, 16> tensors_;
};

}  // namespace thc_torch

void thc_torch_startCounting(void *tensor) {
  if (tensor) static_cast<thc_torch::Tensor *>(tensor)->flag |= TH_TENSOR_REFCOUNTED;
}
