/* The frozen heads and numbers. Programs that are already built have them compiled in. */
#ifndef THC_GENERIC_FILE

#include "check.h"

#define HOLDS(condition) __extension__ _Static_assert(condition, #condition)
#define AT(Type, field, offset, bytes) HOLDS(offsetof(Type, field) == offset && sizeof(((Type *)0)->field) == bytes)

#define STORAGE_HEAD(Type)           \
  AT(Type, data, 0, 8);              \
  AT(Type, size, 8, 8);              \
  AT(Type, refcount, 16, 4);         \
  AT(Type, flag, 20, 1);             \
  AT(Type, allocator, 24, 8);        \
  AT(Type, allocatorContext, 32, 8); \
  AT(Type, view, 40, 8)

#define DEVICE_STORAGE_HEAD(Type) \
  STORAGE_HEAD(Type);             \
  AT(Type, device, 48, 4);        \
  HOLDS(sizeof(Type) == 56)

#define TENSOR_HEAD(Type)         \
  AT(Type, size, 0, 8);           \
  AT(Type, stride, 8, 8);         \
  AT(Type, nDimension, 16, 4);    \
  AT(Type, storage, 24, 8);       \
  AT(Type, storageOffset, 32, 8); \
  AT(Type, refcount, 40, 4);      \
  AT(Type, flag, 44, 1);          \
  HOLDS(sizeof(Type) == 48)

#define THC_GENERIC_FILE __BASE_FILE__
#include <THC/THCGenerateEveryType.h>

DEVICE_STORAGE_HEAD(THCAnyStorage);
TENSOR_HEAD(THCAnyTensor);

AT(THCStream, stream, 0, 8);
AT(THCStream, device, 8, 4);
AT(THCStream, refcount, 12, 4);
HOLDS(sizeof(THCStream) == 16);

AT(THCState, numDevices, 24, 4);
AT(THCState, cudaHostAllocator, 40, 8);
AT(THCState, cudaUVAAllocator, 48, 8);
AT(THCState, cudaDeviceAllocator, 56, 8);
HOLDS(sizeof(THCState) == 128);

AT(THCDeviceAllocator, malloc, 0, 8);
AT(THCDeviceAllocator, realloc, 8, 8);
AT(THCDeviceAllocator, free, 16, 8);
AT(THCDeviceAllocator, emptyCache, 24, 8);
AT(THCDeviceAllocator, cacheInfo, 32, 8);
AT(THCDeviceAllocator, state, 40, 8);
HOLDS(sizeof(THCDeviceAllocator) == 48);

AT(THAllocator, malloc, 0, 8);
AT(THAllocator, realloc, 8, 8);
AT(THAllocator, free, 16, 8);
HOLDS(sizeof(THAllocator) == 24);

AT(THCMemoryStats, structSize, 0, 8);
AT(THCMemoryStats, allocated, 8, 8);
AT(THCMemoryStats, cached, 16, 8);
AT(THCMemoryStats, pending, 24, 8);
AT(THCMemoryStats, reserved, 32, 8);
AT(THCMemoryStats, peakAllocated, 40, 8);
AT(THCMemoryStats, peakReserved, 48, 8);
AT(THCMemoryStats, driverAllocations, 56, 8);
AT(THCMemoryStats, graphs, 64, 8);

HOLDS(sizeof(THCHalf) == 2 && sizeof(THCBFloat16) == 2 && sizeof(THCDescBuff) == 64);
HOLDS(sizeof(THCComplexFloat) == 8 && sizeof(THCComplexDouble) == 16);
HOLDS(TH_STORAGE_REFCOUNTED == 1 && TH_STORAGE_RESIZABLE == 2 && TH_STORAGE_FREEMEM == 4 && TH_STORAGE_VIEW == 8);
HOLDS(THC_BYTE == 0 && THC_CHAR == 1 && THC_SHORT == 2 && THC_INT == 3 && THC_LONG == 4 && THC_HALF == 5);
HOLDS(THC_FLOAT == 6 && THC_DOUBLE == 7 && THC_COMPLEX_FLOAT == 9 && THC_COMPLEX_DOUBLE == 10);
HOLDS(THC_BOOL == 11 && THC_BFLOAT16 == 15);
HOLDS(THC_OK == 0 && THC_ERROR_ARGUMENT == 1 && THC_ERROR_OUT_OF_MEMORY == 2 && THC_ERROR_STATE == 3);
HOLDS(THC_ERROR_DRIVER == 4 && THC_ERROR_IO == 5 && THC_ERROR_INTERNAL == 6);
HOLDS(THC_ERRORS_RAISE == 0 && THC_ERRORS_RETURN == 1 && THC_EVENT_TIMING == 1 && THC_EVENT_BLOCKING_SYNC == 2);
HOLDS(THC_SYNC_EVENT_CREATE == 0 && THC_SYNC_EVENT_DELETE == 1 && THC_SYNC_EVENT_RECORD == 2);
HOLDS(THC_SYNC_EVENT_WAIT == 3 && THC_SYNC_EVENT == 4 && THC_SYNC_STREAM == 5 && THC_SYNC_DEVICE == 6);

TEST(the_library_writes_the_heads_that_the_headers_declare) {
  int context;
  THCudaStorage *base = THCudaStorage_newWithAllocator(NULL, 40, THCCachingAllocator_get(), &context);
  THCudaStorage *view = THCudaStorage_newView(NULL, base, 4, 30);
  THCudaTensor *tensor = THCudaTensor_newWithStorage2d(NULL, view, 3, 2, 7, 5, 1);
  THCStream *stream = THCStream_new(cudaStreamNonBlocking);
  CHECK(base->size == 40 && base->refcount == 2 && base->flag == 7 && base->device == 0 && base->view == NULL);
  CHECK(base->allocator == THCCachingAllocator_get() && base->allocatorContext == &context);
  CHECK(view->data == base->data + 4 && view->view == base && view->flag & TH_STORAGE_VIEW);
  CHECK(THCStorage_allocator(NULL, base) == base->allocator && THCStorage_allocatorContext(NULL, base) == &context);
  CHECK(THCStorage_refcount(NULL, base) == 2 && THCStorage_flag(NULL, base) == 7);
  CHECK(THCStorage_view(NULL, view) == (void *)base && THCStorage_data(NULL, view) == view->data);
  CHECK(tensor->nDimension == 2 && tensor->size[1] == 5 && tensor->stride[0] == 7 && tensor->storage == view);
  CHECK(tensor->storageOffset == 3 && tensor->refcount == 1 && tensor->flag == TH_TENSOR_REFCOUNTED);
  CHECK(THCudaTensor_refcount(NULL, tensor) == 1 && THCudaTensor_flag(NULL, tensor) == tensor->flag);
  CHECK(stream->stream && stream->stream == THCStream_stream(stream) && stream->device == 0 && stream->refcount == 1);
  THCStream_free(stream);
  THCudaTensor_free(NULL, tensor);
  THCudaStorage_free(NULL, view);
  THCudaStorage_free(NULL, base);
}

#else

DEVICE_STORAGE_HEAD(THCStorage);
TENSOR_HEAD(THCTensor);
STORAGE_HEAD(THStorage);
HOLDS(sizeof(THStorage) == 48);
TENSOR_HEAD(THTensor);

#endif
