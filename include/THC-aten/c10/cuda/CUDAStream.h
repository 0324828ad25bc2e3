// CUDAStream and the functions that give one, which the 1.x dialect has already, and their pointer forms.
#pragma once

#include <c10/core/DeviceGuard.h>
#include <c10/cuda/CUDAFunctions.h>

using CUDAStreamInternals = THCStream;

namespace at {
namespace cuda {
namespace detail {

// The handles are borrowed.
inline THCStream *CUDAStream_getStreamFromPool(bool isHighPriority = false, int64_t device = -1) {
  return getStreamFromPool(isHighPriority, device).internals();
}
inline THCStream *CUDAStream_getDefaultStream(int64_t device = -1) { return getDefaultCUDAStream(device).internals(); }
inline THCStream *CUDAStream_getCurrentStream(int64_t device = -1) { return getCurrentCUDAStream(device).internals(); }

inline void CUDAStream_setStream(THCStream *stream) { setCurrentCUDAStream(CUDAStream(stream)); }
inline void CUDAStream_uncheckedSetStream(THCStream *stream) { CUDAStream_setStream(stream); }

inline cudaStream_t CUDAStream_stream(const THCStream *stream) { return CUDAStream(stream).stream(); }
inline int64_t CUDAStream_device(const THCStream *stream) { return CUDAStream(stream).device_index(); }

}  // namespace detail

inline void uncheckedSetCurrentCUDAStream(const CUDAStream &stream) { setCurrentCUDAStream(stream); }

}  // namespace cuda
}  // namespace at
