#include "libthc.hpp"

#define THC_NO_CUDA_HEADERS
#define THC_NO_TH_HEADERS
#include <THC/THC.hpp>
#include <map>

namespace thc_backend::libthc {

using thc::detail::ask;
using thc::detail::run;

static THCStream *wrapped(cudaStream_t stream, int device) {
  static std::mutex mutex;
  static auto &known = *new std::map<std::pair<cudaStream_t, int>, THCStream *>;
  const std::lock_guard<std::mutex> lock(mutex);
  THCStream *&found = known[{stream, device}];
  return found ? found : found = thc::detail::make(THCStream_wrap, stream, device);
}

int allocate(void **address, size_t bytes, cudaStream_t stream) {
  return THCCachingAllocator_get()->malloc(nullptr, address, bytes, stream);
}

int release(void *address) { return THCCachingAllocator_get()->free(nullptr, address); }
std::string last_error() { return THC_lastErrorMessage(); }
void forget_error() { THC_clearError(); }
bool is_on_gpu() { return std::string(ask(THC_backend)) == "cuda"; }

void keep_stream(cudaStream_t stream, int device) {
  static thread_local cudaStream_t last = nullptr;
  if (stream == nullptr || stream == last) return;
  wrapped(stream, device);
  last = stream;
}

void record_stream(void *address, cudaStream_t stream, int device, bool lives_for_ever) {
  THCStream *user = lives_for_ever ? wrapped(stream, device) : thc::detail::make(THCStream_fromExternal, stream, device);
  run(THCCachingAllocator_recordStream, address, user);
}

size_t allocated(int device) { return ask(THCCachingAllocator_currentMemoryAllocated, device); }
size_t reserved(int device) { return ask(THCCachingAllocator_currentMemoryCached, device); }

Figures figures(int device) {
  THCMemoryStats stats{};
  stats.structSize = sizeof stats;
  run(THCCachingAllocator_getStats, device, &stats);
  const size_t waits = ask(THCCachingAllocator_hostWaits, device);
  return {stats.allocated, stats.reserved, stats.peakReserved, stats.driverAllocations, waits};
}

size_t largest_free(int device) {
  size_t free = 0, total = 0, largest = 0;
  const thc::DeviceGuard guard(device);
  ask(THCudaMemGetInfoCached, nullptr, &free, &total, &largest);
  return largest;
}

void *base_allocation(void *address, size_t *bytes) {
  return thc::detail::make(THCCachingAllocator_getBaseAllocation, address, bytes);
}

bool is_in_pages(void *address) try {
  base_allocation(address, nullptr);
  return false;
} catch (const thc::Error &error) {
  if (error.code() != THC_ERROR_STATE) throw;
  return true;
}

void reset_peaks(int device) { run(THCCachingAllocator_resetPeaks, device); }
void set_limit(int device, size_t bytes) { run(THCCachingAllocator_setLimit, device, bytes); }
void empty_cache() { run(THCCachingAllocator_emptyCache); }

void grant_access(int device, int peer) {
  if (ask(THCState_getPeerToPeerAccess, nullptr, device, peer)) return;
  throw thc::Error(THC_ERROR_DRIVER, "libTHC cannot give a device access to its peer: set THC_ALLOCATOR=caching");
}

void *new_table(int (*malloc)(void *, void **, size_t, cudaStream_t), int (*free)(void *, void *)) {
  return new THCDeviceAllocator{malloc, nullptr, free, nullptr, nullptr, nullptr};
}

}  // namespace thc_backend::libthc
