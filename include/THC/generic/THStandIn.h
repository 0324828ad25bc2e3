/* A small host storage and tensor of one element type, with TH's layout. */

#ifndef TH_STAND_IN_STORAGE
/* A NULL allocator means malloc. */
#define TH_STAND_IN_STORAGE(Storage, element) \
  typedef struct Storage {                    \
    element *data;                            \
    ptrdiff_t size;                           \
    int refcount;                             \
    char flag;                                \
    THAllocator *allocator;                   \
    void *allocatorContext;                   \
    struct Storage *view;                     \
  } Storage

#ifndef THC_HAS_TH_HEADERS
/* Ahead of its turn, because the tensors of every type take their shapes in it. */
TH_STAND_IN_STORAGE(THLongStorage, long);
#endif
#endif

#ifndef THC_REAL_IS_LONG
TH_STAND_IN_STORAGE(THStorage, real);
#endif

typedef struct THTensor {
  long *size;
  long *stride;
  int nDimension;
  THStorage *storage;
  ptrdiff_t storageOffset;
  int refcount;
  char flag;
} THTensor;

#include "THStandInStorage.h"
#include "THStandInTensor.h"
#include "THStandInViews.h"
