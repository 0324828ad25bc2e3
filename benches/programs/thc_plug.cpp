// libTHC as PyTorch's pluggable allocator, on one device. It has no record_stream, which the jobs do not need.
#include <THC/THC.h>

#include <stdexcept>

static THCDeviceAllocator &table() {
  static THCDeviceAllocator *ours = THCCachingAllocator_get();
  return *ours;
}

// PyTorch does not check the pointer, but passes an exception on to Python.
extern "C" void *plug_malloc(size_t bytes, int, cudaStream_t stream) {
  void *block = nullptr;
  if (table().malloc(table().state, &block, bytes, stream)) throw std::runtime_error(THC_lastErrorMessage());
  return block;
}

extern "C" void plug_free(void *block, size_t, int, cudaStream_t) { table().free(table().state, block); }
