// The allocators through which libTHC takes memory from PyTorch, and resizes PyTorch's storages.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <mutex>
#include <string>
#include <unordered_map>

#include "streams.hpp"

namespace thc_torch {

// Why PyTorch last refused this thread memory. An allocator can return only a code, so the error handler adds this.
static thread_local std::string refusal;

inline std::string message_of(const std::exception &error) {
  const auto *own = dynamic_cast<const c10::Error *>(&error);
  return own ? own->what_without_backtrace() : error.what();
}

template <typename Work>
cudaError_t attempt(Work work) {
  try {
    work();
    return cudaSuccess;
  } catch (const std::exception &error) {
    refusal = message_of(error);
    return cudaErrorMemoryAllocation;
  }
}

inline void *resize_in_place(c10::StorageImpl &storage, size_t bytes) {
  c10::DataPtr fresh = storage.allocator()->allocate(bytes);
  const auto kept = static_cast<int64_t>(std::min(bytes, storage.nbytes()));
  if (kept > 0) {
    const OnCallsStream ordered;
    const auto options = at::TensorOptions(at::kByte).device(storage.device());
    at::from_blob(fresh.get(), {kept}, options).copy_(at::from_blob(storage.data_ptr().get(), {kept}, options));
  }
  void *data = fresh.get();
  storage.set_data_ptr(std::move(fresh));
  storage.set_nbytes(bytes);
  return data;
}

// The context of a lent storage is a c10::Storage on the heap, which `free` deletes.
static THCDeviceAllocator device_lender = {
    [](void *, void **, size_t, cudaStream_t) -> cudaError_t { return cudaErrorInvalidValue; },
    [](void *owner, void **data, size_t, size_t bytes, cudaStream_t) {
      c10::StorageImpl &storage = *static_cast<c10::Storage *>(owner)->unsafeGetStorageImpl();
      return attempt([&] { *data = resize_in_place(storage, bytes); });
    },
    [](void *owner, void *) -> cudaError_t {
      delete static_cast<c10::Storage *>(owner);
      return cudaSuccess;
    },
    nullptr, nullptr, nullptr};

static THAllocator host_lender = {
    nullptr,
    [](void *owner, void *, ptrdiff_t bytes) {
      void *data = nullptr;
      device_lender.realloc(owner, &data, 0, bytes, nullptr);
      return data;
    },
    [](void *owner, void *data) { device_lender.free(owner, data); }};

// What the C code has allocated on the device. Never destroyed, since PyTorch's allocator may go first at exit.
struct Blocks {
  std::mutex lock;
  std::unordered_map<void *, at::Tensor> owners;
};
static Blocks &blocks = *new Blocks;

static THCDeviceAllocator pytorch_allocator = {
    [](void *, void **data, size_t bytes, cudaStream_t) {
      return attempt([&] {
        const auto block = at::empty({static_cast<int64_t>(bytes)}, at::TensorOptions(at::kByte).device(at::kCUDA));
        *data = block.data_ptr();
        const std::lock_guard<std::mutex> locked(blocks.lock);
        blocks.owners.emplace(*data, block);
      });
    },
    nullptr,
    [](void *, void *data) -> cudaError_t {
      const std::lock_guard<std::mutex> locked(blocks.lock);
      return blocks.owners.erase(data) > 0 || !data ? cudaSuccess : cudaErrorInvalidDevicePointer;
    },
    nullptr, nullptr, nullptr};

}  // namespace thc_torch
