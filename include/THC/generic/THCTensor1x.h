/* The tensor functions of one element type that differ in the 1.x dialect, where sizes of 0 and scalars exist. */

static inline THCTensor *THCTensor_(newWithStorage)(THCState *state, THCStorage *storage, ptrdiff_t offset,
                                                    THLongStorage *sizes, THLongStorage *strides) {
  return THC1xTensor_new(state, THC_SCALAR_TYPE_(Real), storage, offset, sizes, strides);
}

static inline THCTensor *THCTensor_(newWithSize)(THCState *state, THLongStorage *sizes, THLongStorage *strides) {
  return THCTensor_(newWithStorage)(state, NULL, 0, sizes, strides);
}

/* A vector of no elements, on an empty storage. */
static inline THCTensor *THCTensor_(new)(THCState *state) {
  return THCTensor_(newWithSize)(state, NULL, NULL);
}

static inline THCTensor *THCTensor_(fromDLPack)(THCState *state, THCDLManagedTensorVersioned *managed) {
  return THC1xTensor_fromDLPack(state, THC_SCALAR_TYPE_(Real), managed);
}

static inline void THCTensor_(resize)(THCState *state, THCTensor *tensor, THLongStorage *sizes,
                                      THLongStorage *strides) {
  THC1xTensor_resize(state, THC_SCALAR_TYPE_(Real), tensor, sizes, strides);
}

static inline void THCTensor_(resizeNd)(THCState *state, THCTensor *tensor, int rank, const long *sizes,
                                        const long *strides) {
  THC1xTensor_resizeNd(state, THC_SCALAR_TYPE_(Real), tensor, rank, sizes, strides);
}

static inline void THCTensor_(setStorage)(THCState *state, THCTensor *tensor, THCStorage *storage, ptrdiff_t offset,
                                          THLongStorage *sizes, THLongStorage *strides) {
  THC1xTensor_setStorage(state, THC_SCALAR_TYPE_(Real), tensor, storage, offset, sizes, strides);
}

static inline void THCTensor_(setStorageNd)(THCState *state, THCTensor *tensor, THCStorage *storage, ptrdiff_t offset,
                                            int rank, const long *sizes, const long *strides) {
  THC1xTensor_setStorageNd(state, THC_SCALAR_TYPE_(Real), tensor, storage, offset, rank, sizes, strides);
}

static inline void THCTensor_(resize0d)(THCState *state, THCTensor *tensor) {
  THCTensor_(resizeNd)(state, tensor, 0, NULL, NULL);
}

static inline void THCTensor_(resize1d)(THCState *state, THCTensor *tensor, long size0) {
  const long sizes[] = {size0};
  THCTensor_(resizeNd)(state, tensor, 1, sizes, NULL);
}

static inline void THCTensor_(resize2d)(THCState *state, THCTensor *tensor, long size0, long size1) {
  const long sizes[] = {size0, size1};
  THCTensor_(resizeNd)(state, tensor, 2, sizes, NULL);
}

static inline void THCTensor_(resize3d)(THCState *state, THCTensor *tensor, long size0, long size1, long size2) {
  const long sizes[] = {size0, size1, size2};
  THCTensor_(resizeNd)(state, tensor, 3, sizes, NULL);
}

static inline void THCTensor_(resize4d)(THCState *state, THCTensor *tensor, long size0, long size1, long size2,
                                        long size3) {
  const long sizes[] = {size0, size1, size2, size3};
  THCTensor_(resizeNd)(state, tensor, 4, sizes, NULL);
}

static inline void THCTensor_(resize5d)(THCState *state, THCTensor *tensor, long size0, long size1, long size2,
                                        long size3, long size4) {
  const long sizes[] = {size0, size1, size2, size3, size4};
  THCTensor_(resizeNd)(state, tensor, 5, sizes, NULL);
}

static inline THCTensor *THCTensor_(newWithSize1d)(THCState *state, long size0) {
  const long sizes[] = {size0};
  return THC1xTensor_newNd(state, THC_SCALAR_TYPE_(Real), NULL, 0, 1, sizes, NULL);
}

static inline THCTensor *THCTensor_(newWithSize2d)(THCState *state, long size0, long size1) {
  const long sizes[] = {size0, size1};
  return THC1xTensor_newNd(state, THC_SCALAR_TYPE_(Real), NULL, 0, 2, sizes, NULL);
}

static inline THCTensor *THCTensor_(newWithSize3d)(THCState *state, long size0, long size1, long size2) {
  const long sizes[] = {size0, size1, size2};
  return THC1xTensor_newNd(state, THC_SCALAR_TYPE_(Real), NULL, 0, 3, sizes, NULL);
}

static inline THCTensor *THCTensor_(newWithSize4d)(THCState *state, long size0, long size1, long size2, long size3) {
  const long sizes[] = {size0, size1, size2, size3};
  return THC1xTensor_newNd(state, THC_SCALAR_TYPE_(Real), NULL, 0, 4, sizes, NULL);
}

static inline THCTensor *THCTensor_(newWithStorage1d)(THCState *state, THCStorage *storage, ptrdiff_t offset,
                                                      long size0, long stride0) {
  const long sizes[] = {size0}, strides[] = {stride0};
  return THC1xTensor_newNd(state, THC_SCALAR_TYPE_(Real), storage, offset, 1, sizes, strides);
}

static inline THCTensor *THCTensor_(newWithStorage2d)(THCState *state, THCStorage *storage, ptrdiff_t offset,
                                                      long size0, long stride0, long size1, long stride1) {
  const long sizes[] = {size0, size1}, strides[] = {stride0, stride1};
  return THC1xTensor_newNd(state, THC_SCALAR_TYPE_(Real), storage, offset, 2, sizes, strides);
}

static inline THCTensor *THCTensor_(newWithStorage3d)(THCState *state, THCStorage *storage, ptrdiff_t offset,
                                                      long size0, long stride0, long size1, long stride1, long size2,
                                                      long stride2) {
  const long sizes[] = {size0, size1, size2}, strides[] = {stride0, stride1, stride2};
  return THC1xTensor_newNd(state, THC_SCALAR_TYPE_(Real), storage, offset, 3, sizes, strides);
}

static inline THCTensor *THCTensor_(newWithStorage4d)(THCState *state, THCStorage *storage, ptrdiff_t offset,
                                                      long size0, long stride0, long size1, long stride1, long size2,
                                                      long stride2, long size3, long stride3) {
  const long sizes[] = {size0, size1, size2, size3}, strides[] = {stride0, stride1, stride2, stride3};
  return THC1xTensor_newNd(state, THC_SCALAR_TYPE_(Real), storage, offset, 4, sizes, strides);
}

static inline void THCTensor_(setStorage1d)(THCState *state, THCTensor *tensor, THCStorage *storage, ptrdiff_t offset,
                                            long size0, long stride0) {
  const long sizes[] = {size0}, strides[] = {stride0};
  THCTensor_(setStorageNd)(state, tensor, storage, offset, 1, sizes, strides);
}

static inline void THCTensor_(setStorage2d)(THCState *state, THCTensor *tensor, THCStorage *storage, ptrdiff_t offset,
                                            long size0, long stride0, long size1, long stride1) {
  const long sizes[] = {size0, size1}, strides[] = {stride0, stride1};
  THCTensor_(setStorageNd)(state, tensor, storage, offset, 2, sizes, strides);
}

static inline void THCTensor_(setStorage3d)(THCState *state, THCTensor *tensor, THCStorage *storage, ptrdiff_t offset,
                                            long size0, long stride0, long size1, long stride1, long size2,
                                            long stride2) {
  const long sizes[] = {size0, size1, size2}, strides[] = {stride0, stride1, stride2};
  THCTensor_(setStorageNd)(state, tensor, storage, offset, 3, sizes, strides);
}

static inline void THCTensor_(setStorage4d)(THCState *state, THCTensor *tensor, THCStorage *storage, ptrdiff_t offset,
                                            long size0, long stride0, long size1, long stride1, long size2,
                                            long stride2, long size3, long stride3) {
  const long sizes[] = {size0, size1, size2, size3}, strides[] = {stride0, stride1, stride2, stride3};
  THCTensor_(setStorageNd)(state, tensor, storage, offset, 4, sizes, strides);
}

static inline void THCTensor_(narrow)(THCState *state, THCTensor *tensor, THCTensor *source, int dimension,
                                      long first, long size) {
  THC1xTensor_narrow(state, THC_SCALAR_TYPE_(Real), tensor, source, dimension, first, size);
}

static inline THCTensor *THCTensor_(newNarrow)(THCState *state, THCTensor *tensor, int dimension, long first,
                                               long size) {
  return THC1xTensor_newNarrow(state, THC_SCALAR_TYPE_(Real), tensor, dimension, first, size);
}

static inline void THCTensor_(select)(THCState *state, THCTensor *tensor, THCTensor *source, int dimension,
                                      long index) {
  THC1xTensor_select(state, THC_SCALAR_TYPE_(Real), tensor, source, dimension, index);
}

static inline THCTensor *THCTensor_(newSelect)(THCState *state, THCTensor *tensor, int dimension, long index) {
  return THC1xTensor_newSelect(state, THC_SCALAR_TYPE_(Real), tensor, dimension, index);
}

static inline void THCTensor_(unfold)(THCState *state, THCTensor *tensor, THCTensor *source, int dimension, long size,
                                      long step) {
  THC1xTensor_unfold(state, THC_SCALAR_TYPE_(Real), tensor, source, dimension, size, step);
}

static inline THCTensor *THCTensor_(newUnfold)(THCState *state, THCTensor *tensor, int dimension, long size,
                                               long step) {
  return THC1xTensor_newUnfold(state, THC_SCALAR_TYPE_(Real), tensor, dimension, size, step);
}

static inline void THCTensor_(squeeze)(THCState *state, THCTensor *tensor, THCTensor *source) {
  THC1xTensor_squeeze(state, THC_SCALAR_TYPE_(Real), tensor, source);
}

static inline void THCTensor_(squeeze1d)(THCState *state, THCTensor *tensor, THCTensor *source, int dimension) {
  THC1xTensor_squeeze1d(state, THC_SCALAR_TYPE_(Real), tensor, source, dimension);
}

static inline void THCTensor_(unsqueeze1d)(THCState *state, THCTensor *tensor, THCTensor *source, int dimension) {
  THC1xTensor_unsqueeze1d(state, THC_SCALAR_TYPE_(Real), tensor, source, dimension);
}

static inline THCTensor *THCTensor_(newView)(THCState *state, THCTensor *tensor, THLongStorage *sizes) {
  return THC1xTensor_newView(state, THC_SCALAR_TYPE_(Real), tensor, sizes);
}

static inline int THCTensor_(nDimension)(THCState *state, const THCTensor *tensor) {
  return THCTensor_nDimension(state, tensor);
}

static inline int THCTensor_(nDimensionLegacyNoScalars)(THCState *state, const THCTensor *tensor) {
  return THCTensor_nDimensionLegacyNoScalars(state, tensor);
}

static inline int THCTensor_(nDimensionLegacyAll)(THCState *state, const THCTensor *tensor) {
  return THCTensor_nDimensionLegacyAll(state, tensor);
}

static inline long THCTensor_(size)(THCState *state, const THCTensor *tensor, int dimension) {
  return THCTensor_size(state, tensor, dimension);
}

static inline long THCTensor_(sizeLegacyNoScalars)(THCState *state, const THCTensor *tensor, int dimension) {
  return THCTensor_sizeLegacyNoScalars(state, tensor, dimension);
}

static inline long THCTensor_(stride)(THCState *state, const THCTensor *tensor, int dimension) {
  return THCTensor_stride(state, tensor, dimension);
}

static inline long THCTensor_(strideLegacyNoScalars)(THCState *state, const THCTensor *tensor, int dimension) {
  return THCTensor_strideLegacyNoScalars(state, tensor, dimension);
}
