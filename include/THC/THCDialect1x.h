/* The forms that PyTorch 0.4.1 to 1.10 gave to names which libTHC exports with their classic meaning. */
#include "THCGeneral.h"

#if defined(THC_DIALECT_1X) && !defined(THC_DIALECT_1X_INC)
#define THC_DIALECT_1X_INC

THC_API void THCudaByteStorage_clearFlag(THCState *state, THCAnyStorage *storage, char flag);

static inline THCStream *THCStream_new1x(void) { return THCStream_fromPool(0, -1); }

/* An empty storage of bytes. */
static inline THCAnyStorage *THCStorage_new(THCState *state) { return THCStorage_newWithSize(state, THC_BYTE, 0); }

/* Goes through a storage, so that a failure is raised as any other: by the thread's mode, and with its own kind. */
static inline void *THCudaMalloc1x(THCState *state, size_t bytes) {
  const ptrdiff_t size = bytes > (size_t)PTRDIFF_MAX ? PTRDIFF_MAX : (ptrdiff_t)bytes;
  THCAnyStorage *storage = THCStorage_newWithSize(state, THC_BYTE, size);
  void *data;
  if (storage == NULL) return NULL;
  data = THCStorage_data(state, storage);
  THCudaByteStorage_clearFlag(state, storage, TH_STORAGE_FREEMEM);
  THCStorage_free(state, storage);
  return data;
}

#define THCudaInit THC1xState_init
#define THCStream_new THCStream_new1x
#define THCudaMalloc THCudaMalloc1x
#define THCudaMemGetInfo THCudaMemGetInfoCached

#ifdef __cplusplus
extern "C++" {

#include "cpp/1x/Allocators.hpp"
#include "cpp/1x/CUDAStream.hpp"

inline c10::Allocator *THCCachingAllocator_get1x() { return thc::detail::cachingAllocator(); }
inline c10::Allocator *getTHCCachingHostAllocator() { return thc::detail::allocatorOver(&THCCachingHostAllocator); }
inline c10::Allocator *getTHCudaHostAllocator() { return thc::detail::allocatorOver(&THCudaHostAllocator); }
inline c10::Allocator *getTHCUVAAllocator() { return thc::detail::allocatorOver(&THCUVAAllocator); }

inline c10::Allocator *THCState_getDeviceAllocator1x(THCState *state) {
  return thc::detail::allocatorOver(THCState_getDeviceAllocator(state));
}

inline c10::Allocator *THCState_getCudaHostAllocator1x(THCState *state) {
  return thc::detail::allocatorOver(THCState_getCudaHostAllocator(state));
}

inline c10::Allocator *THCState_getCudaUVAAllocator1x(THCState *state) {
  return thc::detail::allocatorOver(THCState_getCudaUVAAllocator(state));
}

#define THCCachingAllocator_get THCCachingAllocator_get1x
#define THCState_getDeviceAllocator THCState_getDeviceAllocator1x
#define THCState_getCudaHostAllocator THCState_getCudaHostAllocator1x
#define THCState_getCudaUVAAllocator THCState_getCudaUVAAllocator1x

inline void THCCachingAllocator_recordStream(void *pointer, const c10::cuda::CUDAStream &stream) {
  THCCachingAllocator_recordStream(pointer, stream.internals());
}

inline cudaError_t THCCachingHostAllocator_recordEvent(void *pointer, const c10::cuda::CUDAStream &stream) {
  return THCCachingHostAllocator_recordEvent(pointer, stream.internals());
}

}  // extern "C++"
#endif

#endif
