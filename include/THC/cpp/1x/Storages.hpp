// Storages that own a c10::DataPtr, over the classic allocator table and context.
//
// An error handler may longjmp. So each constructor first makes a trial storage, which owns nothing that a jump
// would lose, and takes the DataPtr only once the library has accepted that.
#include "../../THCStorage.h"

#ifndef THC_CPP_1X_STORAGES_INC
#define THC_CPP_1X_STORAGES_INC

#include <algorithm>
#include <type_traits>

#include "../Reference.hpp"
#include "Allocators.hpp"

namespace thc {
namespace detail {

// Code of the 1.x years also passes `state->cudaDeviceAllocator`, which here is a classic table.
struct AnyAllocator {
  AnyAllocator(c10::Allocator *given) noexcept : allocator(given) {}
  template <class Table, class = typename std::enable_if<std::is_same<Table, THCDeviceAllocator>::value>::type>
  AnyAllocator(Table *table) : allocator(allocatorOver(table)) {}

  c10::Allocator *allocator;
};

// Only lends its memory.
inline THCDeviceAllocator *lendingTable() noexcept {
  static THCDeviceAllocator table = {nullptr, nullptr, [](void *, void *) -> cudaError_t { return cudaSuccess; },
                                     nullptr, nullptr, nullptr};
  return &table;
}

// A storage's allocator context. Its table has `realloc`, so `free` is called once, at the storage's end.
struct DataOwner {
  c10::Allocator *allocator;
  c10::DataPtr data;
  THCAnyStorage *storage;

  // The first allocation, into a DataOwner on the stack.
  static THCDeviceAllocator *trialTable() noexcept {
    static THCDeviceAllocator table = {allocate, nullptr, clear, nullptr, nullptr, nullptr};
    return &table;
  }

  static THCDeviceAllocator *table() noexcept {
    static THCDeviceAllocator table = {nullptr, reallocate, destroy, nullptr, nullptr, nullptr};
    return &table;
  }

 private:
  static cudaError_t allocate(void *context, void **pointer, size_t bytes, cudaStream_t) {
    DataOwner &owner = *static_cast<DataOwner *>(context);
    c10::DataPtr fresh = owner.allocator->allocate(bytes);
    if (fresh.get() == nullptr) return cudaErrorMemoryAllocation;
    if (!isUsable(fresh.get(), bytes)) return cudaErrorInvalidDevicePointer;
    *pointer = fresh.get();
    owner.data = std::move(fresh);
    return cudaSuccess;
  }

  static cudaError_t clear(void *context, void *) {
    static_cast<DataOwner *>(context)->data.clear();
    return cudaSuccess;
  }

  static cudaError_t destroy(void *context, void *) {
    delete static_cast<DataOwner *>(context);
    return cudaSuccess;
  }

  static cudaError_t reallocate(void *context, void **pointer, size_t oldBytes, size_t bytes, cudaStream_t stream) {
    DataOwner &owner = *static_cast<DataOwner *>(context);
    // The caller has set the RESIZABLE flag itself.
    if (owner.allocator == nullptr) return cudaErrorInvalidValue;
    DataOwner fresh = {owner.allocator, c10::DataPtr(), nullptr};
    void *address = nullptr;
    const cudaError_t code = bytes > 0 ? allocate(&fresh, &address, bytes, stream) : cudaSuccess;
    if (code != cudaSuccess) return code;
    const size_t keptBytes = *pointer != nullptr ? (std::min)(oldBytes, bytes) : 0;
    // Only our own cache knows to keep the old block until the copy is done.
    const bool mustWait = owner.data.get_deleter() != deleteCached;
    if (keptBytes > 0 && !copy(address, *pointer, keptBytes, mustWait)) return cudaErrorInvalidValue;
    if (!(THCStorage_flag(nullptr, owner.storage) & TH_STORAGE_FREEMEM)) owner.data.release_context();
    owner.data = std::move(fresh.data);
    *pointer = address;
    return cudaSuccess;
  }

  static bool isUsable(void *data, size_t bytes) {
    const ErrorsReturn quiet;
    return Reference<THCAnyStorage>(newBorrowing(data, bytes)).get() != nullptr;
  }

  static bool copy(void *to, void *from, size_t bytes, bool waits) {
    const auto lend = [bytes](void *data) { return Reference<THCAnyStorage>(make(newBorrowing, data, bytes)); };
    try {
      run(THCudaByteStorage_copy, nullptr, lend(to).get(), lend(from).get());
      if (waits) run(THCStream_synchronize, nullptr);
      return true;
    } catch (const Error &) {
      return false;
    }
  }

  static THCAnyStorage *newBorrowing(void *data, size_t bytes) {
    return THCudaByteStorage_newWithDataAndAllocator(nullptr, static_cast<unsigned char *>(data),
                                                     static_cast<ptrdiff_t>(bytes), lendingTable(), nullptr);
  }
};

// The two classic constructors of one element type.
template <class Value>
struct StorageMaker {
  THCAnyStorage *(*allocating)(THCState *, ptrdiff_t, THCDeviceAllocator *, void *);
  THCAnyStorage *(*adopting)(THCState *, Value *, ptrdiff_t, THCDeviceAllocator *, void *);

  THCAnyStorage *withAllocator(THCState *state, ptrdiff_t size, c10::Allocator *allocator) const {
    if (allocator == nullptr) return allocating(state, size, nullptr, nullptr);
    if (allocator == cachingAllocator()) return allocating(state, size, cachingTable(), cachingTable()->state);
    DataOwner first = {allocator, c10::DataPtr(), nullptr};
    THCAnyStorage *trial = allocating(state, size, DataOwner::trialTable(), &first);
    if (trial == nullptr) return nullptr;
    c10::DataPtr data = std::move(first.data);
    THCStorage_free(state, trial);
    return owning(state, data, size, allocator);
  }

  // After a failure, `data` is still the caller's.
  THCAnyStorage *withData(THCState *state, c10::DataPtr &data, ptrdiff_t size, c10::Allocator *allocator) const {
    Value *values = static_cast<Value *>(data.get());
    const bool isCached = data.get_deleter() == deleteCached && data.get_context() == values;
    THCAnyStorage *storage;
    if (isCached && (allocator == nullptr || allocator == cachingAllocator())) {
      storage = adopting(state, values, size, cachingTable(), cachingTable()->state);
      if (storage == nullptr) return nullptr;
      data.release_context();
      data.clear();
    } else {
      THCAnyStorage *trial = adopting(state, values, size, lendingTable(), nullptr);
      if (trial == nullptr) return nullptr;
      THCStorage_free(state, trial);
      storage = owning(state, data, size, allocator);
    }
    if (storage != nullptr && allocator == nullptr) THCudaByteStorage_clearFlag(state, storage, TH_STORAGE_RESIZABLE);
    return storage;
  }

 private:
  THCAnyStorage *owning(THCState *state, c10::DataPtr &data, ptrdiff_t size, c10::Allocator *allocator) const {
    std::unique_ptr<DataOwner> owner(new DataOwner{allocator, c10::DataPtr(), nullptr});
    owner->storage = adopting(state, static_cast<Value *>(data.get()), size, DataOwner::table(), owner.get());
    if (owner->storage == nullptr) return nullptr;
    owner->data = std::move(data);
    return owner.release()->storage;
  }
};

}  // namespace detail
}  // namespace thc

#define THC_GENERIC_FILE "cpp/1x/StorageConstructors.h"
#include "../../THCGenerateEveryType.h"

// A storage of bytes.
inline THCAnyStorage *THCStorage_newWithDataAndAllocator(THCState *state, c10::DataPtr &&data, ptrdiff_t bytes,
                                                         c10::Allocator *allocator) {
  return THCudaByteStorage_newWithDataAndAllocator(state, std::move(data), bytes, allocator);
}

// Keeps another process's block open for as long as a DataPtr points into it.
struct THCIpcDeleter {
  // On the current device.
  static c10::DataPtr makeDataPtr(std::shared_ptr<void> block, void *data) {
    const c10::Device device(c10::kCUDA, thc::detail::ask(THCDevice_get));
    const c10::DeleterFnPtr deleter = [](void *holder) { delete static_cast<std::shared_ptr<void> *>(holder); };
    return c10::DataPtr(data, new std::shared_ptr<void>(std::move(block)), deleter, device);
  }
};

#endif
