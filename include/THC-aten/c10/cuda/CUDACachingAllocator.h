// The caching device allocator.
#pragma once

#include <c10/cuda/CUDAStream.h>

#include <array>

namespace c10 {
namespace cuda {
namespace CUDACachingAllocator {

inline Allocator *get() { return thc::detail::cachingAllocator(); }

// On the current device, for the current stream. NULL for 0 bytes.
inline void *raw_alloc(size_t bytes) { return thc::detail::obtain(thc::detail::cachingTable(), bytes); }

inline void *raw_alloc_with_stream(size_t bytes, cudaStream_t stream) {
  return thc::detail::obtain(thc::detail::cachingTable(), bytes, stream);
}

// Destructors call this, so it does not throw. A pointer that is no live allocation is reported on stderr.
inline void raw_delete(void *data) { THCudaCheckWarn(thc::detail::giveBack(thc::detail::cachingTable(), data)); }

inline void recordStream(void *data, const CUDAStream &stream) {
  // The 1.x dialect overloads this name.
  void (*classic)(void *, THCStream *) = THCCachingAllocator_recordStream;
  thc::detail::run(classic, data, stream.internals());
}

inline void recordStream(const DataPtr &data, const CUDAStream &stream) { recordStream(data.get(), stream); }

inline void emptyCache() { thc::detail::run(THCCachingAllocator_emptyCache); }

inline void cacheInfo(int device, size_t *cachedBytes, size_t *largestBlock) {
  thc::detail::run(THCCachingAllocator_cacheInfo, device, cachedBytes, largestBlock);
}

inline void *getBaseAllocation(void *data, size_t *bytes) {
  return thc::detail::make(THCCachingAllocator_getBaseAllocation, data, bytes);
}

inline std::mutex *getFreeMutex() { return THCCachingAllocator_getCudaFreeMutex(); }

// Only the figures that libTHC keeps, so that code which reads another does not compile. There is one pool.
struct Stat {
  int64_t current;
  int64_t peak;
};
enum struct StatType : uint64_t { AGGREGATE = 0, NUM_TYPES = 1 };
using StatArray = std::array<Stat, static_cast<size_t>(StatType::NUM_TYPES)>;
struct DeviceStats {
  StatArray allocated_bytes;
  StatArray reserved_bytes;
};

inline DeviceStats getDeviceStats(int device) {
  THCMemoryStats stats = THCMemoryStats();
  stats.structSize = sizeof stats;
  thc::detail::run(THCCachingAllocator_getStats, device, &stats);
  const Stat allocated = {static_cast<int64_t>(stats.allocated), static_cast<int64_t>(stats.peakAllocated)};
  const Stat reserved = {static_cast<int64_t>(stats.reserved), static_cast<int64_t>(stats.peakReserved)};
  return {{{allocated}}, {{reserved}}};
}

inline void resetPeakStats(int device) { thc::detail::run(THCCachingAllocator_resetPeaks, device); }

// The names up to PyTorch 1.3.
inline uint64_t currentMemoryAllocated(int device) { return getDeviceStats(device).allocated_bytes[0].current; }
inline uint64_t maxMemoryAllocated(int device) { return getDeviceStats(device).allocated_bytes[0].peak; }
inline uint64_t currentMemoryCached(int device) { return getDeviceStats(device).reserved_bytes[0].current; }
inline uint64_t maxMemoryCached(int device) { return getDeviceStats(device).reserved_bytes[0].peak; }

// Limits what the device may reserve to a part of its size.
inline void setMemoryFraction(double fraction, int device) {
  TORCH_CHECK(0 <= fraction && fraction <= 1, "invalid fraction: ", fraction, " is not in [0, 1]");
  const thc::DeviceGuard guard(device);
  size_t freeBytes = 0, totalBytes = 0, largestBlock = 0;
  THC_clearError();
  if (THCudaMemGetInfo(nullptr, &freeBytes, &totalBytes, &largestBlock) != cudaSuccess) thc::detail::throwLastError();
  const size_t limit = static_cast<size_t>(fraction * static_cast<double>(totalBytes));
  // A limit of 0 would mean none.
  thc::detail::run(THCCachingAllocator_setLimit, device, (std::max)(limit, size_t(1)));
}

}  // namespace CUDACachingAllocator
}  // namespace cuda
}  // namespace c10
