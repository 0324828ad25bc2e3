/* The stand-in's views, comparisons and copies of host tensors, for one element type. A NULL source is the tensor. */

static inline int THTensor_(hasShape)(const THTensor *tensor, ptrdiff_t rank, const long *sizes) {
  return tensor->nDimension == rank && (rank == 0 || memcmp(tensor->size, sizes, (size_t)rank * sizeof(long)) == 0);
}

static inline int THTensor_(isSameSizeAs)(const THTensor *tensor, const THTensor *other) {
  return THTensor_(hasShape)(tensor, other->nDimension, other->size);
}

static inline int THTensor_(isSize)(const THTensor *tensor, const THLongStorage *sizes) {
  return THTensor_(hasShape)(tensor, sizes->size, sizes->data);
}

static inline int THTensor_(isSetTo)(const THTensor *tensor, const THTensor *other) {
  int axis;
  if (!tensor->storage || tensor->storage != other->storage || tensor->storageOffset != other->storageOffset) return 0;
  if (!THTensor_(isSameSizeAs)(tensor, other)) return 0;
  for (axis = 0; axis < tensor->nDimension; axis++) {
    if (tensor->stride[axis] != other->stride[axis]) return 0;
  }
  return 1;
}

static inline void THTensor_(setStorageNd)(THTensor *tensor, THStorage *storage, ptrdiff_t offset, int rank,
                                           const long *sizes, const long *strides) {
  /* Made aside, so that a refused shape leaves the tensor as it was. */
  THTensor view = {NULL, NULL, 0, storage, offset, tensor->refcount, tensor->flag};
  if (offset < 0) THError("Tensor: invalid storage offset: %td", offset);
  THTensor_(resizeNd)(&view, rank, sizes, strides);
  THStorage_(retain)(storage);
  THStorage_(free)(tensor->storage);
  THFree(tensor->size);
  THFree(tensor->stride);
  tensor->size = view.size;
  tensor->stride = view.stride;
  tensor->nDimension = view.nDimension;
  tensor->storage = view.storage;
  tensor->storageOffset = offset;
}

static inline void THTensor_(setStorage)(THTensor *tensor, THStorage *storage, ptrdiff_t offset, THLongStorage *sizes,
                                         THLongStorage *strides) {
  THArgCheck(!sizes || !strides || sizes->size == strides->size, 5, "inconsistent size/stride sizes");
  THTensor_(setStorageNd)(tensor, storage, offset, sizes ? (int)sizes->size : 0, sizes ? sizes->data : NULL,
                          strides ? strides->data : NULL);
}

static inline void THTensor_(setStorage4d)(THTensor *tensor, THStorage *storage, ptrdiff_t offset, long a, long strideA,
                                           long b, long strideB, long c, long strideC, long d, long strideD) {
  const long sizes[4] = {a, b, c, d}, strides[4] = {strideA, strideB, strideC, strideD};
  THTensor_(setStorageNd)(tensor, storage, offset, 4, sizes, strides);
}

static inline void THTensor_(setStorage3d)(THTensor *tensor, THStorage *storage, ptrdiff_t offset, long a, long strideA,
                                           long b, long strideB, long c, long strideC) {
  THTensor_(setStorage4d)(tensor, storage, offset, a, strideA, b, strideB, c, strideC, 0, 0);
}

static inline void THTensor_(setStorage2d)(THTensor *tensor, THStorage *storage, ptrdiff_t offset, long a, long strideA,
                                           long b, long strideB) {
  THTensor_(setStorage3d)(tensor, storage, offset, a, strideA, b, strideB, 0, 0);
}

static inline void THTensor_(setStorage1d)(THTensor *tensor, THStorage *storage, ptrdiff_t offset, long a,
                                           long strideA) {
  THTensor_(setStorage2d)(tensor, storage, offset, a, strideA, 0, 0);
}

static inline void THTensor_(set)(THTensor *tensor, THTensor *source) {
  if (!source || source == tensor) return;
  THTensor_(setStorageNd)(tensor, source->storage, source->storageOffset, source->nDimension, source->size,
                          source->stride);
}

static inline void THTensor_(resize)(THTensor *tensor, THLongStorage *sizes, THLongStorage *strides) {
  THArgCheck(sizes != NULL, 2, "invalid size");
  THArgCheck(!strides || strides->size == sizes->size, 3, "invalid stride");
  THTensor_(resizeNd)(tensor, (int)sizes->size, sizes->data, strides ? strides->data : NULL);
}

static inline void THTensor_(resize5d)(THTensor *tensor, long a, long b, long c, long d, long e) {
  const long sizes[5] = {a, b, c, d, e};
  THTensor_(resizeNd)(tensor, 5, sizes, NULL);
}

static inline void THTensor_(narrow)(THTensor *tensor, THTensor *source, int axis, long first, long size) {
  const long whole = THTensor_(size)(source ? source : tensor, axis);
  THArgCheck(first >= 0 && first < whole, 3, "out of range: %ld is not in [0, %ld)", first, whole);
  THArgCheck(size > 0 && size <= whole - first, 4, "out of range: %ld elements from %ld of %ld", size, first, whole);
  THTensor_(set)(tensor, source);
  tensor->storageOffset += first * tensor->stride[axis];
  tensor->size[axis] = size;
}

static inline void THTensor_(select)(THTensor *tensor, THTensor *source, int axis, long index) {
  THArgCheck((source ? source : tensor)->nDimension > 1, 1, "cannot select on a vector");
  THTensor_(narrow)(tensor, source, axis, index, 1);
  for (tensor->nDimension--; axis < tensor->nDimension; axis++) {
    tensor->size[axis] = tensor->size[axis + 1];
    tensor->stride[axis] = tensor->stride[axis + 1];
  }
}

static inline void THTensor_(transpose)(THTensor *tensor, THTensor *source, int first, int second) {
  const THTensor *from = source ? source : tensor;
  const long firstSize = THTensor_(size)(from, first), firstStride = from->stride[first];
  const long secondSize = THTensor_(size)(from, second), secondStride = from->stride[second];
  THTensor_(set)(tensor, source);
  tensor->size[first] = secondSize;
  tensor->stride[first] = secondStride;
  tensor->size[second] = firstSize;
  tensor->stride[second] = firstStride;
}

static inline THTensor *THTensor_(newWithStorage)(THStorage *storage, ptrdiff_t offset, THLongStorage *sizes,
                                                  THLongStorage *strides) {
  THTensor *tensor = THTensor_(new)();
  THTensor_(setStorage)(tensor, storage, offset, sizes, strides);
  return tensor;
}

static inline THTensor *THTensor_(newWithSize)(THLongStorage *sizes, THLongStorage *strides) {
  return THTensor_(newWithStorage)(NULL, 0, sizes, strides);
}

static inline THTensor *THTensor_(newWithTensor)(THTensor *source) {
  THTensor *tensor = THTensor_(new)();
  THTensor_(set)(tensor, source);
  return tensor;
}

static inline THTensor *THTensor_(newNarrow)(THTensor *source, int axis, long first, long size) {
  THTensor *tensor = THTensor_(new)();
  THTensor_(narrow)(tensor, source, axis, first, size);
  return tensor;
}

static inline THTensor *THTensor_(newSelect)(THTensor *source, int axis, long index) {
  THTensor *tensor = THTensor_(new)();
  THTensor_(select)(tensor, source, axis, index);
  return tensor;
}

static inline THTensor *THTensor_(newTranspose)(THTensor *source, int first, int second) {
  THTensor *tensor = THTensor_(new)();
  THTensor_(transpose)(tensor, source, first, second);
  return tensor;
}

/* In row-major order, so the shapes may differ. */
static inline void THTensor_(copy)(THTensor *target, THTensor *source) {
  const ptrdiff_t count = THTensor_(nElement)(source);
  ptrdiff_t index;
  if (THTensor_(nElement)(target) != count) {
    THError("inconsistent tensor size: %td and %td elements", THTensor_(nElement)(target), count);
  }
  if (count > 0 && THTensor_(isContiguous)(target) && THTensor_(isContiguous)(source)) {
    memmove((void *)THTensor_(data)(target), THTensor_(data)(source), (size_t)count * sizeof(real));
  } else {
    for (index = 0; index < count; index++) *THTensor_(nth)(target, index) = *THTensor_(nth)(source, index);
  }
}

static inline THTensor *THTensor_(newClone)(THTensor *source) {
  THTensor *tensor = THTensor_(new)();
  THTensor_(resizeAs)(tensor, source);
  THTensor_(copy)(tensor, source);
  return tensor;
}

static inline THTensor *THTensor_(newContiguous)(THTensor *tensor) {
  if (!THTensor_(isContiguous)(tensor)) return THTensor_(newClone)(tensor);
  THTensor_(retain)(tensor);
  return tensor;
}

static inline void THTensor_(freeCopyTo)(THTensor *source, THTensor *target) {
  if (source != target) THTensor_(copy)(target, source);
  THTensor_(free)(source);
}
