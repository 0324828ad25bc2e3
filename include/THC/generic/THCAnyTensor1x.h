/* The 1.x dialect's tensor functions that name no element type. They go by that of the tensor's storage. */

/* No type has this number. Unlike -1, C++ lets the enumeration hold it. */
#define THC_TYPE_OF_STORAGE ((THCScalarType)14)

/* The answers of these are the same for every type. */
THC_API ptrdiff_t THCudaByteTensor_nElement(THCState *state, const THCAnyTensor *tensor);
THC_API int THCudaByteTensor_isContiguous(THCState *state, const THCAnyTensor *tensor);
THC_API int THCudaByteTensor_getDevice(THCState *state, const THCAnyTensor *tensor);
THC_API void THCudaByteTensor_retain(THCState *state, THCAnyTensor *tensor);
THC_API void THCudaByteTensor_free(THCState *state, THCAnyTensor *tensor);
THC_API void THCudaByteTensor_set(THCState *state, THCAnyTensor *tensor, THCAnyTensor *source);

/* A storage that only lends an array. The library reads no other field of one. */
static inline THLongStorage *THC1xTensor_lend(THLongStorage *storage, const long *values, int count) {
  storage->data = (long *)(uintptr_t)values;
  storage->size = count;
  return storage;
}

static inline THCAnyTensor *THC1xTensor_newNd(THCState *state, THCScalarType type, THCAnyStorage *storage,
                                              ptrdiff_t offset, int rank, const long *sizes, const long *strides) {
  THLongStorage lent[2];
  return THC1xTensor_new(state, type, storage, offset, THC1xTensor_lend(&lent[0], sizes, rank),
                         strides ? THC1xTensor_lend(&lent[1], strides, rank) : NULL);
}

static inline void THC1xTensor_setStorageNd(THCState *state, THCScalarType type, THCAnyTensor *tensor,
                                            THCAnyStorage *storage, ptrdiff_t offset, int rank, const long *sizes,
                                            const long *strides) {
  THLongStorage lent[2];
  THC1xTensor_setStorage(state, type, tensor, storage, offset, THC1xTensor_lend(&lent[0], sizes, rank),
                         strides ? THC1xTensor_lend(&lent[1], strides, rank) : NULL);
}

static inline void THC1xTensor_resizeNd(THCState *state, THCScalarType type, THCAnyTensor *tensor, int rank,
                                        const long *sizes, const long *strides) {
  THLongStorage lent[2];
  THC1xTensor_resize(state, type, tensor, THC1xTensor_lend(&lent[0], sizes, rank),
                     strides ? THC1xTensor_lend(&lent[1], strides, rank) : NULL);
}

#define THCTensor_nDimension THC1xTensor_nDimension
#define THCTensor_size THC1xTensor_size
#define THCTensor_stride THC1xTensor_stride
#define THCTensor_nElement THCudaByteTensor_nElement
#define THCTensor_getDevice THCudaByteTensor_getDevice
#define THCTensor_retain THCudaByteTensor_retain
#define THCTensor_free THCudaByteTensor_free
#define THCTensor_set THCudaByteTensor_set

/* To these three, a scalar is a vector of one element. */
static inline int THCTensor_nDimensionLegacyNoScalars(THCState *state, const THCAnyTensor *tensor) {
  const int rank = THCTensor_nDimension(state, tensor);
  return rank == 0 ? 1 : rank;
}

static inline long THCTensor_sizeLegacyNoScalars(THCState *state, const THCAnyTensor *tensor, int dimension) {
  return dimension == 0 && THCTensor_nDimension(state, tensor) == 0 ? 1 : THCTensor_size(state, tensor, dimension);
}

static inline long THCTensor_strideLegacyNoScalars(THCState *state, const THCAnyTensor *tensor, int dimension) {
  return dimension == 0 && THCTensor_nDimension(state, tensor) == 0 ? 1 : THCTensor_stride(state, tensor, dimension);
}

/* The classic answer: also 0 for a tensor of no elements. */
static inline int THCTensor_nDimensionLegacyAll(THCState *state, const THCAnyTensor *tensor) {
  return THCTensor_nElement(state, tensor) == 0 ? 0 : THCTensor_nDimensionLegacyNoScalars(state, tensor);
}

static inline void THCTensor_resizeNd(THCState *state, THCAnyTensor *tensor, int rank, const long *sizes,
                                      const long *strides) {
  THC1xTensor_resizeNd(state, THC_TYPE_OF_STORAGE, tensor, rank, sizes, strides);
}

static inline void THCTensor_resizeAs(THCState *state, THCAnyTensor *tensor, THCAnyTensor *model) {
  THC1xTensor_resizeAs(state, THC_TYPE_OF_STORAGE, tensor, model);
}

static inline void THCTensor_setStorageNd(THCState *state, THCAnyTensor *tensor, THCAnyStorage *storage,
                                          ptrdiff_t offset, int rank, const long *sizes, const long *strides) {
  THC1xTensor_setStorageNd(state, THC_TYPE_OF_STORAGE, tensor, storage, offset, rank, sizes, strides);
}

static inline void THCTensor_squeeze1d(THCState *state, THCAnyTensor *tensor, THCAnyTensor *source, int dimension) {
  THC1xTensor_squeeze1d(state, THC_TYPE_OF_STORAGE, tensor, source, dimension);
}

static inline void THCTensor_unsqueeze1d(THCState *state, THCAnyTensor *tensor, THCAnyTensor *source, int dimension) {
  THC1xTensor_unsqueeze1d(state, THC_TYPE_OF_STORAGE, tensor, source, dimension);
}

static inline bool THCTensor_allContiguous(THCState *state, THCAnyTensor **tensors, int count) {
  int index = 0;
  while (index < count && THCudaByteTensor_isContiguous(state, tensors[index])) index++;
  return index >= count;
}

static inline bool THCTensor_allSameDevice(THCState *state, THCAnyTensor **tensors, int count) {
  int index = 1;
  while (index < count && THCTensor_getDevice(state, tensors[index]) == THCTensor_getDevice(state, tensors[0])) index++;
  return index >= count;
}

/* False only where no two indices can name one element. */
static inline bool THCTensor_maybeOverlappingIndices(THCState *state, const THCAnyTensor *tensor) {
  const int rank = THCTensor_nDimension(state, tensor);
  int axis, other;
  for (axis = 0; axis < rank; axis++) {
    const long stride = THCTensor_stride(state, tensor, axis);
    /* How far the dimensions with a smaller or equal stride reach together. */
    long reach = 0;
    for (other = 0; other < rank; other++) {
      const long step = THCTensor_stride(state, tensor, other);
      if (other != axis && step <= stride) reach += (THCTensor_size(state, tensor, other) - 1) * step;
    }
    if (THCTensor_size(state, tensor, axis) > 1 && reach >= stride) return true;
  }
  return false;
}

/* Gives a reduction's result the reduced dimension back, if the caller passed it without. */
static inline void THCTensor_preserveReduceDimSemantics(THCState *state, THCAnyTensor *result, int inputRank,
                                                        long dimension, int keepDimension) {
  const int rank = THCTensor_nDimensionLegacyAll(state, result);
  if (rank > 0 && !keepDimension && rank == inputRank - 1) THCTensor_unsqueeze1d(state, result, NULL, (int)dimension);
}

#ifdef __cplusplus
#define THC_BY_DEFAULT(value) = value
#else
#define THC_BY_DEFAULT(value)
#endif

/* Whether the count of elements, and the distance from the first to the last, are below the limit. */
static inline bool THCTensor_canUse32BitIndexMath(THCState *state, const THCAnyTensor *tensor,
                                                  ptrdiff_t limit THC_BY_DEFAULT(INT32_MAX)) {
  const ptrdiff_t count = THCTensor_nElement(state, tensor);
  ptrdiff_t distance = 0;
  int axis;
  for (axis = 0; count > 0 && axis < THCTensor_nDimension(state, tensor); axis++) {
    distance += (THCTensor_size(state, tensor, axis) - 1) * THCTensor_stride(state, tensor, axis);
  }
  return count < limit && distance < limit;
}

#undef THC_BY_DEFAULT

static inline bool THCTensor_all32BitIndexable(THCState *state, THCAnyTensor **tensors, int count) {
  int index = 0;
  while (index < count && THCTensor_canUse32BitIndexMath(state, tensors[index], INT32_MAX)) index++;
  return index >= count;
}
