/* Storages of each element type, and the names by which generic code reaches them. */
#ifndef THC_STORAGE_INC
#define THC_STORAGE_INC

#include "THCGeneral.h"

#define THCStorage TH_CONCAT_3(TH, CReal, Storage)
#define THCStorage_(name) TH_CONCAT_4(TH, CReal, Storage_, name)
#define THCTensor TH_CONCAT_3(TH, CReal, Tensor)
#define THCTensor_(name) TH_CONCAT_4(TH, CReal, Tensor_, name)

/* What THCStorage and THCTensor give outside generic code. */
#define THCRealStorage THCAnyStorage
#define THCRealTensor THCAnyTensor

/* For device code. */
#define THC_STORAGE_GET(storage, index) ((storage)->data[(index)])
#define THC_STORAGE_SET(storage, index, value) ((storage)->data[(index)] = (value))

#ifndef THC_OPAQUE

#define THC_STORAGE_HEAD(Storage, element) \
  struct Storage {                         \
    element *data;                         \
    ptrdiff_t size;                        \
    int refcount;                          \
    char flag;                             \
    THCDeviceAllocator *allocator;         \
    void *allocatorContext;                \
    struct Storage *view;                  \
    int device;                            \
  }

#define THC_TENSOR_HEAD(Tensor, Storage) \
  struct Tensor {                        \
    long *size;                          \
    long *stride;                        \
    int nDimension;                      \
    struct Storage *storage;             \
    ptrdiff_t storageOffset;             \
    int refcount;                        \
    char flag;                           \
  }

THC_STORAGE_HEAD(THCAnyStorage, void);
THC_TENSOR_HEAD(THCAnyTensor, THCAnyStorage);

#endif

#define THC_GENERIC_FILE "generic/THCHandles.h"
#include "THCGenerateEveryType.h"

#define THC_GENERIC_FILE "generated/THCStorage.h"
#include "THCGenerateEveryType.h"

#define THC_GENERIC_FILE "generated/THCConversions.h"
#include "THCGenerateEveryType.h"

#ifdef THC_DIALECT_1X
#include "generic/THCByteCopies1x.h"
#endif

#if defined(THC_DIALECT_1X) && defined(__cplusplus)
extern "C++" {
#include "cpp/1x/Storages.hpp"
}
#endif

#endif
