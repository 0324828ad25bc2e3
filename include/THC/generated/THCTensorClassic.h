/* Written by cbindgen from src/ffi. Change that, and run `make headers`. */

THC_API THCTensor *THCTensor_(new)(THCState *state);

/*
 A size of 0 or less ends the shape. Strides that are NULL or negative are computed.
 */
THC_API THCTensor *THCTensor_(newWithSize)(THCState *state, THLongStorage *sizes, THLongStorage *strides);

THC_API THCTensor *THCTensor_(newWithSize1d)(THCState *state, long size0);

THC_API THCTensor *THCTensor_(newWithSize2d)(THCState *state, long size0, long size1);

THC_API THCTensor *THCTensor_(newWithSize3d)(THCState *state, long size0, long size1, long size2);

THC_API THCTensor *THCTensor_(newWithSize4d)(THCState *state, long size0, long size1, long size2, long size3);

/*
 Retains the storage, and grows it if the shape needs more.
 */
THC_API
THCTensor *THCTensor_(newWithStorage)(THCState *state,
                                      THCStorage *storage,
                                      ptrdiff_t offset,
                                      THLongStorage *sizes,
                                      THLongStorage *strides);

THC_API
THCTensor *THCTensor_(newWithStorage1d)(THCState *state,
                                        THCStorage *storage,
                                        ptrdiff_t offset,
                                        long size0,
                                        long stride0);

THC_API
THCTensor *THCTensor_(newWithStorage2d)(THCState *state,
                                        THCStorage *storage,
                                        ptrdiff_t offset,
                                        long size0,
                                        long stride0,
                                        long size1,
                                        long stride1);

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
 Takes ownership, unless it fails. The deleter is called when the storage is freed.
 */
THC_API THCTensor *THCTensor_(fromDLPack)(THCState *state, THCDLManagedTensorVersioned *managed);

/*
 Grows the storage if need be, and never shrinks it.
 */
THC_API void THCTensor_(resize)(THCState *state, THCTensor *tensor, THLongStorage *sizes, THLongStorage *strides);

THC_API void THCTensor_(resize1d)(THCState *state, THCTensor *tensor, long size0);

THC_API void THCTensor_(resize2d)(THCState *state, THCTensor *tensor, long size0, long size1);

THC_API void THCTensor_(resize3d)(THCState *state, THCTensor *tensor, long size0, long size1, long size2);

THC_API void THCTensor_(resize4d)(THCState *state, THCTensor *tensor, long size0, long size1, long size2, long size3);

THC_API
void THCTensor_(resize5d)(THCState *state,
                          THCTensor *tensor,
                          long size0,
                          long size1,
                          long size2,
                          long size3,
                          long size4);

THC_API void THCTensor_(resizeNd)(THCState *state, THCTensor *tensor, int rank, long *sizes, long *strides);

THC_API
void THCTensor_(setStorage)(THCState *state,
                            THCTensor *tensor,
                            THCStorage *storage,
                            ptrdiff_t offset,
                            THLongStorage *sizes,
                            THLongStorage *strides);

THC_API
void THCTensor_(setStorageNd)(THCState *state,
                              THCTensor *tensor,
                              THCStorage *storage,
                              ptrdiff_t offset,
                              int rank,
                              long *sizes,
                              long *strides);

THC_API
void THCTensor_(setStorage1d)(THCState *state,
                              THCTensor *tensor,
                              THCStorage *storage,
                              ptrdiff_t offset,
                              long size0,
                              long stride0);

THC_API
void THCTensor_(setStorage2d)(THCState *state,
                              THCTensor *tensor,
                              THCStorage *storage,
                              ptrdiff_t offset,
                              long size0,
                              long stride0,
                              long size1,
                              long stride1);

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
 In this and the functions like it, a NULL source is the tensor itself.
 */
THC_API
void THCTensor_(narrow)(THCState *state,
                        THCTensor *tensor,
                        THCTensor *source,
                        int dimension,
                        long first,
                        long size);

THC_API THCTensor *THCTensor_(newNarrow)(THCState *state, THCTensor *tensor, int dimension, long first, long size);

THC_API void THCTensor_(select)(THCState *state, THCTensor *tensor, THCTensor *source, int dimension, long index);

THC_API THCTensor *THCTensor_(newSelect)(THCState *state, THCTensor *tensor, int dimension, long index);

THC_API
void THCTensor_(unfold)(THCState *state,
                        THCTensor *tensor,
                        THCTensor *source,
                        int dimension,
                        long size,
                        long step);

THC_API THCTensor *THCTensor_(newUnfold)(THCState *state, THCTensor *tensor, int dimension, long size, long step);

THC_API void THCTensor_(squeeze)(THCState *state, THCTensor *tensor, THCTensor *source);

THC_API void THCTensor_(squeeze1d)(THCState *state, THCTensor *tensor, THCTensor *source, int dimension);

THC_API void THCTensor_(unsqueeze1d)(THCState *state, THCTensor *tensor, THCTensor *source, int dimension);

THC_API int THCTensor_(nDimension)(THCState *state, const THCTensor *tensor);

THC_API long THCTensor_(size)(THCState *state, const THCTensor *tensor, int dimension);

THC_API long THCTensor_(stride)(THCState *state, const THCTensor *tensor, int dimension);
