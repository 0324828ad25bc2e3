/* Written by cbindgen from src/ffi. Change that, and run `make headers`. */

/*
 Another view of the same elements. The caller frees it. May wait for memory.
 */
THC_API THCTensor *THCTensor_(newWithTensor)(THCState *state, THCTensor *tensor);

/*
 A contiguous copy, on the current device. The caller frees it. May wait for memory.
 */
THC_API THCTensor *THCTensor_(newClone)(THCState *state, THCTensor *tensor);

/*
 The tensor itself, retained, if it is contiguous. Otherwise a clone. The caller frees it. May wait for memory.
 */
THC_API THCTensor *THCTensor_(newContiguous)(THCState *state, THCTensor *tensor);

/*
 Keeps the storage alive, and from being resized, until the deleter is called. Does not wait. The caller frees it, by
 that deleter.
 */
THC_API THCDLManagedTensorVersioned *THCTensor_(toDLPack)(THCState *state, THCTensor *tensor);

/*
 Adds a reference. NULL is ignored. Does not wait.
 */
THC_API void THCTensor_(retain)(THCState *state, THCTensor *tensor);

/*
 Drops a reference. NULL is ignored. Waits only if the allocator's free does.
 */
THC_API void THCTensor_(free)(THCState *state, THCTensor *tensor);

/*
 Takes the sizes of `model`. May wait for memory.
 */
THC_API void THCTensor_(resizeAs)(THCState *state, THCTensor *tensor, THCTensor *model);

/*
 Makes the tensor another view of the same elements. May wait for memory.
 */
THC_API void THCTensor_(set)(THCState *state, THCTensor *tensor, THCTensor *source);

/*
 Sets these bits of `flag`. Does not wait.
 */
THC_API void THCTensor_(setFlag)(THCState *state, THCTensor *tensor, char flag);

/*
 Clears these bits of `flag`. Does not wait.
 */
THC_API void THCTensor_(clearFlag)(THCState *state, THCTensor *tensor, char flag);

/*
 Makes the tensor a view of the source, with two dimensions exchanged. Does not wait.
 */
THC_API void THCTensor_(transpose)(THCState *state, THCTensor *tensor, THCTensor *source, int first, int second);

/*
 A new view of the tensor, with two dimensions exchanged. The caller frees it. Does not wait.
 */
THC_API THCTensor *THCTensor_(newTranspose)(THCState *state, THCTensor *tensor, int first, int second);

/*
 Makes the tensor a view of the source, repeated along its dimensions of size 1. Does not wait.
 */
THC_API void THCTensor_(expand)(THCState *state, THCTensor *tensor, THCTensor *source, THLongStorage *sizes);

/*
 A new view of the tensor, repeated along its dimensions of size 1. The caller frees it. Does not wait.
 */
THC_API THCTensor *THCTensor_(newExpand)(THCState *state, THCTensor *tensor, THLongStorage *sizes);

/*
 Expands all to one shape. Does not wait.
 */
THC_API void THCTensor_(expandNd)(THCState *state, THCTensor **results, THCTensor **sources, int count);

/*
 A view of a contiguous tensor, with its first two dimensions as one. The caller frees it. Does not wait.
 */
THC_API THCTensor *THCTensor_(newFoldBatchDim)(THCState *state, THCTensor *tensor);

/*
 Borrowed. For a classic tensor, NULL until it has had elements. Does not wait.
 */
THC_API THCStorage *THCTensor_(storage)(THCState *state, const THCTensor *tensor);

/*
 Where the first element is in the storage. Does not wait.
 */
THC_API ptrdiff_t THCTensor_(storageOffset)(THCState *state, const THCTensor *tensor);

/*
 The number of elements. Does not wait.
 */
THC_API ptrdiff_t THCTensor_(nElement)(THCState *state, const THCTensor *tensor);

/*
 The number of references. Does not wait.
 */
THC_API int THCTensor_(refcount)(THCState *state, const THCTensor *tensor);

/*
 Its TH_STORAGE_ or TH_TENSOR_ bits. Does not wait.
 */
THC_API char THCTensor_(flag)(THCState *state, const THCTensor *tensor);

/*
 For THLongStorage_free. The caller frees it. Does not wait.
 */
THC_API THLongStorage *THCTensor_(newSizeOf)(THCState *state, THCTensor *tensor);

/*
 For THLongStorage_free. The caller frees it. Does not wait.
 */
THC_API THLongStorage *THCTensor_(newStrideOf)(THCState *state, THCTensor *tensor);

/*
 The sizes as text, such as "[2 x 3]". Does not wait.
 */
THC_API THCDescBuff THCTensor_(sizeDesc)(THCState *state, const THCTensor *tensor);

/*
 Whether the elements are dense and in row-major order. Does not wait.
 */
THC_API int THCTensor_(isContiguous)(THCState *state, const THCTensor *tensor);

/*
 Whether the two have the same sizes. Does not wait.
 */
THC_API int THCTensor_(isSameSizeAs)(THCState *state, const THCTensor *tensor, const THCTensor *other);

/*
 Whether the two are the same view of one storage. Does not wait.
 */
THC_API int THCTensor_(isSetTo)(THCState *state, const THCTensor *tensor, const THCTensor *other);

/*
 Whether it has these sizes. Does not wait.
 */
THC_API int THCTensor_(isSize)(THCState *state, const THCTensor *tensor, const THLongStorage *sizes);

/*
 -1 without a storage. Does not wait.
 */
THC_API int THCTensor_(getDevice)(THCState *state, const THCTensor *tensor);

/*
 The device address of the first element, or NULL. Borrowed. Does not wait.
 */
THC_API real *THCTensor_(data)(THCState *state, const THCTensor *tensor);

/*
 Only the 1.x dialect makes scalars. Waits for the current stream.
 */
THC_API real THCTensor_(get0d)(THCState *state, const THCTensor *tensor);

/*
 One element. Waits for the current stream.
 */
THC_API real THCTensor_(get1d)(THCState *state, const THCTensor *tensor, long x0);

/*
 One element. Waits for the current stream.
 */
THC_API real THCTensor_(get2d)(THCState *state, const THCTensor *tensor, long x0, long x1);

/*
 One element. Waits for the current stream.
 */
THC_API real THCTensor_(get3d)(THCState *state, const THCTensor *tensor, long x0, long x1, long x2);

/*
 One element. Waits for the current stream.
 */
THC_API real THCTensor_(get4d)(THCState *state, const THCTensor *tensor, long x0, long x1, long x2, long x3);

/*
 Writes one element. Waits for the current stream.
 */
THC_API void THCTensor_(set0d)(THCState *state, THCTensor *tensor, real value);

/*
 Writes one element. Waits for the current stream.
 */
THC_API void THCTensor_(set1d)(THCState *state, THCTensor *tensor, long x0, real value);

/*
 Writes one element. Waits for the current stream.
 */
THC_API void THCTensor_(set2d)(THCState *state, THCTensor *tensor, long x0, long x1, real value);

/*
 Writes one element. Waits for the current stream.
 */
THC_API void THCTensor_(set3d)(THCState *state, THCTensor *tensor, long x0, long x1, long x2, real value);

/*
 Writes one element. Waits for the current stream.
 */
THC_API void THCTensor_(set4d)(THCState *state, THCTensor *tensor, long x0, long x1, long x2, long x3, real value);

/*
 Does not wait.
 */
THC_API void THCTensor_(fill)(THCState *state, THCTensor *tensor, real value);

/*
 Fills with zeros. Does not wait.
 */
THC_API void THCTensor_(zero)(THCState *state, THCTensor *tensor);

/*
 In row-major order, so the shapes may differ. The two may overlap. Does not wait.
 */
THC_API void THCTensor_(copy)(THCState *state, THCTensor *target, THCTensor *source);

/*
 The same as copy. Does not wait.
 */
THC_API void THCTensor_(copyCuda)(THCState *state, THCTensor *target, THCTensor *source);

/*
 The same as copy. Does not wait.
 */
THC_API void THCTensor_(copyIgnoringOverlaps)(THCState *state, THCTensor *target, THCTensor *source);

/*
 Copies, and then frees the source. Waits only if the allocator's free does.
 */
THC_API void THCTensor_(freeCopyTo)(THCState *state, THCTensor *source, THCTensor *target);

/*
 Waits.
 */
THC_API void THCTensor_(copyCPU)(THCState *state, THCTensor *target, THTensor *source);

/*
 Waits.
 */
THC_API void THTensor_(copyCuda)(THCState *state, THTensor *target, THCTensor *source);

/*
 Both must be contiguous. With pinned memory, does not wait.
 */
THC_API void THCTensor_(copyAsyncCPU)(THCState *state, THCTensor *target, THTensor *source);

/*
 Both must be contiguous. With pinned memory, does not wait.
 */
THC_API void THTensor_(copyAsyncCuda)(THCState *state, THTensor *target, THCTensor *source);
