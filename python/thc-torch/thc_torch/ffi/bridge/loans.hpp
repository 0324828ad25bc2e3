// Note [Lent tensors]: each tensor of a call gets a TH or THC handle over PyTorch's own memory, and takes the handle's
// shape afterwards. Old code frees tensors that it was only lent, and forgets to free what newContiguous gave it, so
// such a handle is not counted and ends with the call. Calling retain on it turns counting on, and then it lives, like
// any view that the C code makes, until the C code frees it.
//
// Note [Spare handles]: making handles would be the largest cost of a call, and libTHC asks the driver about the memory
// of each new storage. So a handle that nobody kept is emptied, and a later call fills in its public fields, as classic
// code may. The spares are used under the interpreter's lock, and never outnumber the handles that were lent at once.
#pragma once

#include <c10/util/SmallVector.h>
#include <torch/csrc/api/include/torch/version.h>

#include <memory>
#include <vector>

#include "memory.hpp"

namespace thc_torch {

// TH has neither scalars nor sizes of 0.
struct ClassicShape {
  explicit ClassicShape(const c10::TensorImpl &tensor) : offset(tensor.storage_offset()) {
    static const long one = 1;
    if (tensor.numel() == 0) return;
    rank = std::max<int>(tensor.dim(), 1);
    sizes = tensor.dim() == 0 ? &one : tensor.sizes().data();
    strides = tensor.dim() == 0 ? &one : tensor.strides().data();
  }

  bool describes(const Tensor &handle) const {
    if (handle.nDimension != rank || handle.storageOffset != offset) return false;
    for (int axis = 0; axis < rank; axis++) {
      if (handle.size[axis] != sizes[axis] || handle.stride[axis] != strides[axis]) return false;
    }
    return true;
  }

  bool fits(const Storage &storage) const {
    long last = offset;
    for (int axis = 0; axis < rank; axis++) last += (sizes[axis] - 1) * strides[axis];
    return rank == 0 || last < storage.size;
  }

  // To a handle that has no storage.
  void give(const Type &type, Tensor &handle, Storage &storage) const {
    if (rank > handle.nDimension || !fits(storage)) {
      handle.nDimension = 0;
      return type.set_storage(&handle, &storage, offset, rank, const_cast<long *>(sizes), const_cast<long *>(strides));
    }
    type.retain_storage(&storage);
    handle.storage = &storage;
    handle.storageOffset = offset;
    handle.nDimension = rank;
    for (int axis = 0; axis < rank; axis++) {
      handle.size[axis] = sizes[axis];
      handle.stride[axis] = strides[axis];
    }
  }

  long offset;
  int rank = 0;
  const long *sizes = nullptr, *strides = nullptr;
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

  // Last to first, so that a repeated call finds spares of the right ranks.
  ~Loans() {
    while (!tensors_.empty()) end(tensors_.pop_back_val());
    while (!storages_.empty()) end(storages_.pop_back_val());
  }

  Storage *lend_storage(const Type &type, const c10::Storage &storage) {
    const c10::StorageImpl *wanted = storage.unsafeGetStorageImpl();
    for (const auto &loan : storages_) {
      if (loan.type == &type && loan.owner->unsafeGetStorageImpl() == wanted) return loan.handle;
    }
    Storage *handle = spare_storage(type, storage.device());
    auto *owner = static_cast<c10::Storage *>(handle->allocatorContext);
    storages_.push_back({&type, owner, handle});
    *owner = storage;
    handle->data = writable_data(storage);
    handle->size = storage.nbytes() / c10::elementSize(type.scalar);
    handle->flag = TH_STORAGE_REFCOUNTED | (storage.resizable() ? TH_STORAGE_RESIZABLE : 0);
    return handle;
  }

  Tensor *lend_tensor(const Type &type, c10::TensorImpl &tensor) {
    for (const auto &loan : tensors_) {
      if (loan.tensor == &tensor) return loan.handle;
    }
    Storage *storage = lend_storage(type, tensor.storage());
    Tensor *handle = spare_tensor(type);
    tensors_.push_back({&type, &tensor, handle, storage});
    ClassicShape(tensor).give(type, *handle, *storage);
    handle->flag = 0;
    return handle;
  }

  void write_back_changes() const {
    for (const auto &loan : tensors_) {
      if (loan.handle->storage != loan.storage || !ClassicShape(*loan.tensor).describes(*loan.handle)) {
        write_back(*loan.type, *loan.handle, *loan.tensor);
      }
    }
  }

 private:
  // One is extra, for code that frees a storage which it was only lent.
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

  // See Note [Spare handles].
  struct Spares {
    std::vector<Storage *> storages;
    std::vector<Tensor *> tensors;
  };

  static Spares &spares_of(const Type &type) {
    // Never destroyed, since a call may be running on another thread at exit.
    static Spares *const spares = new Spares[kTypeCount];
    return spares[&type - types];
  }

  static Storage *spare_storage(const Type &type, c10::Device device) {
    auto &spares = spares_of(type).storages;
    for (size_t at = spares.size(); at-- > 0;) {
      Storage *handle = spares[at];
      if (type.on_gpu && handle->device != device.index()) continue;
      spares.erase(spares.begin() + at);
      return handle;
    }
    // libTHC takes an empty storage to be on the current device.
    c10::OptionalDeviceGuard guard;
    if (type.on_gpu) guard.reset_device(device);
    Storage *handle = type.new_storage(type.on_gpu ? static_cast<void *>(&device_lender) : &host_lender);
    handle->allocatorContext = new c10::Storage;
    for (int i = 1; i < kStorageReferences; i++) type.retain_storage(handle);
    return handle;
  }

  static Tensor *spare_tensor(const Type &type) {
    auto &spares = spares_of(type).tensors;
    if (spares.empty()) return type.new_tensor();
    Tensor *handle = spares.back();
    spares.pop_back();
    return handle;
  }

  static void end(const TensorLoan &loan) {
    if (loan.handle->refcount == 1 && loan.handle->storage == loan.storage) {
      loan.handle->storage = nullptr;
      loan.type->free_storage(loan.storage);
      spares_of(*loan.type).tensors.push_back(loan.handle);
    } else {
      loan.handle->flag |= TH_TENSOR_REFCOUNTED;
      loan.type->free_tensor(loan.handle);
    }
  }

  static void end(const StorageLoan &loan) {
    const int references = loan.handle->refcount;
    if (references == kStorageReferences && loan.handle->allocatorContext == loan.owner) {
      *loan.owner = c10::Storage();
      spares_of(*loan.type).storages.push_back(loan.handle);
      return;
    }
    if (references > kStorageReferences) {
      loan.handle->flag |= TH_STORAGE_FREEMEM;
    } else {
      delete loan.owner;
    }
    for (int i = 0; i < std::min<int>(references, kStorageReferences); i++) loan.type->free_storage(loan.handle);
  }

  c10::SmallVector<StorageLoan, 16> storages_;
  c10::SmallVector<TensorLoan, 16> tensors_;
};

}  // namespace thc_torch

void thc_torch_startCounting(void *tensor) {
  if (tensor) static_cast<thc_torch::Tensor *>(tensor)->flag |= TH_TENSOR_REFCOUNTED;
}
