// The classic allocator tables, seen as c10::Allocator.
#include "../../THCGeneral.h"

#ifndef THC_CPP_1X_ALLOCATORS_INC
#define THC_CPP_1X_ALLOCATORS_INC

#include <map>
#include <mutex>

#include "DataPtr.hpp"

namespace thc {
namespace detail {

inline THCDeviceAllocator *cachingTable() noexcept { return THCCachingAllocator_get(); }

[[noreturn]] inline void throwRefusal(bool isOutOfMemory, size_t bytes) {
  if (THC_lastError() != THC_OK) throwLastError();
  throwError(isOutOfMemory ? THC_ERROR_OUT_OF_MEMORY : THC_ERROR_DRIVER,
             "the caller's allocator refused " + std::to_string(bytes) + " bytes");
}

inline void *obtain(THCDeviceAllocator *table, size_t bytes, cudaStream_t stream) {
  void *data = nullptr;
  if (bytes == 0) return data;
  THC_clearError();
  const cudaError_t code = table->malloc(table->state, &data, bytes, stream);
  if (code != cudaSuccess) throwRefusal(code == cudaErrorMemoryAllocation, bytes);
  if (data == nullptr) throwRefusal(true, bytes);
  return data;
}

inline void *obtain(THCDeviceAllocator *table, size_t bytes) {
  return obtain(table, bytes, THCStream_stream(make(THCStream_current, -1)));
}

inline void *obtain(THAllocator *table, size_t bytes) {
  if (bytes == 0) return nullptr;
  const ErrorsReturn quiet;
  THC_clearError();
  void *data = bytes <= PTRDIFF_MAX ? table->malloc(nullptr, static_cast<ptrdiff_t>(bytes)) : nullptr;
  if (data == nullptr) throwRefusal(true, bytes);
  return data;
}

inline cudaError_t giveBack(THCDeviceAllocator *table, void *data) { return table->free(table->state, data); }
inline void giveBack(THAllocator *table, void *data) { table->free(nullptr, data); }

inline c10::Device deviceOf(THCDeviceAllocator *) { return c10::Device(c10::kCUDA, ask(THCDevice_get)); }
inline c10::Device deviceOf(THAllocator *) { return c10::Device(c10::kCPU); }

inline void deleteCached(void *data) { giveBack(cachingTable(), data); }
template <THAllocator *table>
void deletePinned(void *data) {
  giveBack(table, data);
}

// A deleter gets only one pointer, so only a table that is known here can do without a context.
inline c10::DeleterFnPtr rawDeleterOf(THCDeviceAllocator *table) {
  return table == cachingTable() ? deleteCached : nullptr;
}
inline c10::DeleterFnPtr rawDeleterOf(THAllocator *table) {
  if (table == &THCudaHostAllocator) return deletePinned<&THCudaHostAllocator>;
  if (table == &THCCachingHostAllocator) return deletePinned<&THCCachingHostAllocator>;
  if (table == &THCUVAAllocator) return deletePinned<&THCUVAAllocator>;
  return nullptr;
}

template <class Table>
class TableAllocator final : public c10::Allocator {
 public:
  explicit TableAllocator(Table *table) : table_(table), deleter_(rawDeleterOf(table)) {}

  c10::DataPtr allocate(size_t bytes) const override {
    const c10::Device device = deviceOf(table_);
    if (deleter_ != nullptr) {
      void *data = obtain(table_, bytes);
      return c10::DataPtr(data, data, deleter_, device);
    }
    std::unique_ptr<Block> block(new Block{table_, nullptr});
    void *data = block->data = obtain(table_, bytes);
    return c10::DataPtr(data, data ? block.release() : nullptr, deleteBlock, device);
  }

  c10::DeleterFnPtr raw_deleter() const override { return deleter_; }

 private:
  struct Block {
    Table *table;
    void *data;
  };

  static void deleteBlock(void *context) {
    const std::unique_ptr<Block> block(static_cast<Block *>(context));
    giveBack(block->table, block->data);
  }

  Table *table_;
  c10::DeleterFnPtr deleter_;
};

// One for each table. They are never destroyed, as static destructors may still use them.
template <class Table>
c10::Allocator *allocatorOver(Table *table) {
  struct Known {
    std::mutex mutex;
    std::map<Table *, TableAllocator<Table>> allocators;
  };
  static Known &known = *new Known;
  if (table == nullptr) return nullptr;
  const std::lock_guard<std::mutex> lock(known.mutex);
  auto found = known.allocators.find(table);
  if (found == known.allocators.end()) found = known.allocators.emplace(table, TableAllocator<Table>(table)).first;
  return &found->second;
}

inline c10::Allocator *cachingAllocator() {
  static c10::Allocator *const allocator = allocatorOver(cachingTable());
  return allocator;
}

}  // namespace detail
}  // namespace thc

#endif
