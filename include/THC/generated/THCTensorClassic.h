/* Written by cbindgen from src/ffi. Change that, and run `make headers`. */

/*
 A tensor with no dimensions and no storage. The caller frees it. Does not wait.
 */
THC_API THCTensor *THCTensor_(new)(THCState *state);

/*
 A size of 0 or less ends the shape. Strides that are NULL or negative are computed. The caller frees it. May wait
 for memory.
 */
THC_API THCTensor *THCTensor_(newWithSize)(THCState *state, THLongStorage *sizes, THLongStorage *strides);

/*
 As newWithSize. The caller frees it. May wait for memory.
 */
THC_API THCTensor *THCTensor_(newWithSize1d)(THCState *state, long size0);

/*
 As newWithSize. The caller frees it. May wait for memory.
 */
THC_API THCTensor *THCTensor_(newWithSize2d)(THCState *state, long size0, long size1);

/*
 As newWithSize. The caller frees it. May wait for memory.
 */
THC_API THCTensor *THCTensor_(newWithSize3d)(THCState *state, long size0, long size1, long size2);

/*
 As newWithSize. The caller frees it. May wait for memory.
 */
THC_API THCTensor *THCTensor_(newWithSize4d)(THCState *state, long size0, long size1, long size2, long size3);

/*
 Retains the storage, and grows it if the shape needs more. The caller frees it. May wait for memory.
 */
THC_API
THCTensor *THCTensor_(newWithStorage)(THCState *state,
                                      THCStorage *storage,
                                      ptrdiff_t offset,
                                      THLongStorage *sizes,
                                      THLongStorage *strides);

/*
 As newWithStorage. The caller frees it. May wait for memory.
 */
THC_API
THCTensor *THCTensor_(newWithStorage1d)(THCState *state,
                                        THCStorage *storage,
                                        ptrdiff_t offset,
                                        long size0,
                                        long stride0);

/*
 As newWithStorage. The caller frees it. May wait for memory.
 */
THC_API
THCTensor *THCTensor_(newWithStorage2d)(THCState *state,
                                        THCStorage *storage,
                                        ptrdiff_t offset,
                                        long size0,
                                        long stride0,
                                        long size1,
                                        long stride1);

/*
 As newWithStorage. The caller frees it. May wait for memory.
 */
THC_API
THCTensor *THCTensor_(newWithStorage3d)(THCState *state,
                                        THCStorage *storage,
                                        ptrdiff_t offset,
                                        long size0,
                                        long stride0,
                                        long size1,
                                        long stride1,
                                        long size2,
                                        long stride2);

/*
 As newWithStorage. The caller frees it. May wait for memory.
 */
THC_API
THCTensor *THCTensor_(newWithStorage4d)(THCState *state,
                                        THCStorage *storage,
                                        ptrdiff_t offset,
                                        long size0,
                                        long stride0,
                                        long size1,
                                        long stride1,
                                        long size2,
                                        long stride2,
                                        long size3,
                                        long stride3);

/*
 Takes ownership, unless it fails. The deleter is called when the storage is freed. The caller frees the result. Does
 not wait.
 */
THC_API THCTensor *THCTensor_(fromDLPack)(THCState *state, THCDLManagedTensorVersioned *managed);

/*
 Grows the storage if need be, and never shrinks it. May wait for memory.
 */
THC_API void THCTensor_(resize)(THCState *state, THCTensor *tensor, THLongStorage *sizes, THLongStorage *strides);

/*
 As resize. May wait for memory.
 */
THC_API void THCTensor_(resize1d)(THCState *state, THCTensor *tensor, long size0);

/*
 As resize. May wait for memory.
 */
THC_API void THCTensor_(resize2d)(THCState *state, THCTensor *tensor, long size0, long size1);

/*
 As resize. May wait for memory.
 */
THC_API void THCTensor_(resize3d)(THCState *state, THCTensor *tensor, long size0, long size1, long size2);

/*
 As resize. May wait for memory.
 */
THC_API void THCTensor_(resize4d)(THCState *state, THCTensor *tensor, long size0, long size1, long size2, long size3);

/*
 As resize. May wait for memory.
 */
THC_API
void THCTensor_(resize5d)(THCState *state,
                          THCTensor *tensor,
                          long size0,
                          long size1,
                          long size2,
                          long size3,
                          long size4);

/*
 As resize. May wait for memory.
 */
THC_API void THCTensor_(resizeNd)(THCState *state, THCTensor *tensor, int rank, long *sizes, long *strides);

/*
 Makes the tensor a view of the storage, which it retains and grows if need be. May wait for memory.
 */
THC_API
void THCTensor_(setStorage)(THCState *state,
                            THCTensor *tensor,
                            THCStorage *storage,
                            ptrdiff_t offset,
                            THLongStorage *sizes,
                            THLongStorage *strides);

/*
 As setStorage. May wait for memory.
 */
THC_API
void THCTensor_(setStorageNd)(THCState *state,
                              THCTensor *tensor,
                              THCStorage *storage,
                              ptrdiff_t offset,
                              int rank,
                              long *sizes,
                              long *strides);

/*
 As setStorage. May wait for memory.
 */
THC_API
void THCTensor_(setStorage1d)(THCState *state,
                              THCTensor *tensor,
                              THCStorage *storage,
                              ptrdiff_t offset,
                              long size0,
                              long stride0);

/*
 As setStorage. May wait for memory.
 */
THC_API
void THCTensor_(setStorage2d)(THCState *state,
                              THCTensor *tensor,
                              THCStorage *storage,
                              ptrdiff_t offset,
                              long size0,
                              long stride0,
                              long size1,
                              long stride1);

/*
 As setStorage. May wait for memory.
 */
THC_API
void THCTensor_(setStorage3d)(THCState *state,
                              THCTensor *tensor,
                              THCStorage *storage,
                              ptrdiff_t offset,
                              long size0,
                              long stride0,
                              long size1,
                              long stride1,
                              long size2,
                              long stride2);

/*
 As setStorage. May wait for memory.
 */
THC_API
void THCTensor_(setStorage4d)(THCState *state,
                              THCTensor *tensor,
                              THCStorage *storage,
                              ptrdiff_t offset,
                              long size0,
                              long stride0,
                              long size1,
                              long stride1,
                              long size2,
                              long stride2,
                              long size3,
                              long stride3);

/*
 In this and the functions like it, a NULL source is the tensor itself. Does not wait.
 */
THC_API
void THCTensor_(narrow)(THCState *state,
                        THCTensor *tensor,
                        THCTensor *source,
                        int dimension,
                        long first,
                        long size);

/*
 A new view of the tensor, over a range of one dimension. The caller frees it. Does not wait.
 */
THC_API THCTensor *THCTensor_(newNarrow)(THCState *state, THCTensor *tensor, int dimension, long first, long size);

/*
 Makes the tensor a view of the source, at one index of a dimension. Does not wait.
 */
THC_API void THCTensor_(select)(THCState *state, THCTensor *tensor, THCTensor *source, int dimension, long index);

/*
 A new view of the tensor, at one index of a dimension. The caller frees it. Does not wait.
 */
THC_API THCTensor *THCTensor_(newSelect)(THCState *state, THCTensor *tensor, int dimension, long index);

/*
 Makes the tensor a view of the source, as windows along a dimension. Does not wait.
 */
THC_API
void THCTensor_(unfold)(THCState *state,
                        THCTensor *tensor,
                        THCTensor *source,
                        int dimension,
                        long size,
                        long step);

/*
 A new view of the tensor, as windows along a dimension. The caller frees it. Does not wait.
 */
THC_API THCTensor *THCTensor_(newUnfold)(THCState *state, THCTensor *tensor, int dimension, long size, long step);

/*
 Makes the tensor a view of the source, without its dimensions of size 1. Does not wait.
 */
THC_API void THCTensor_(squeeze)(THCState *state, THCTensor *tensor, THCTensor *source);

/*
 Makes the tensor a view of the source, without this dimension, if its size is 1. Does not wait.
 */
THC_API void THCTensor_(squeeze1d)(THCState *state, THCTensor *tensor, THCTensor *source, int dimension);

/*
 Makes the tensor a view of the source, with a new dimension of size 1. Does not wait.
 */
THC_API void THCTensor_(unsqueeze1d)(THCState *state, THCTensor *tensor, THCTensor *source, int dimension);

/*
 The number of dimensions. Does not wait.
 */
THC_API int THCTensor_(nDimension)(THCState *state, const THCTensor *tensor);

/*
 The size of a dimension. Does not wait.
 */
THC_API long THCTensor_(size)(THCState *state, const THCTensor *tensor, int dimension);

/*
 The stride of a dimension, in elements. Does not wait.
 */
THC_API long THCTensor_(stride)(THCState *state, const THCTensor *tensor, int dimension);
