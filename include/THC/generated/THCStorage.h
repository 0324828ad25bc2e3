/* Written by cbindgen from src/ffi. Change that, and run `make headers`. */

/*
 An empty storage. The caller frees it. Does not wait.
 */
THC_API THCStorage *THCStorage_(new)(THCState *state);

/*
 On the current device, for the current stream. The contents are arbitrary. The caller frees it. May wait for memory.
 */
THC_API THCStorage *THCStorage_(newWithSize)(THCState *state, ptrdiff_t size);

/*
 A storage of these elements. The caller frees it. Waits for the current stream.
 */
THC_API THCStorage *THCStorage_(newWithSize1)(THCState *state, real a);

/*
 A storage of these elements. The caller frees it. Waits for the current stream.
 */
THC_API THCStorage *THCStorage_(newWithSize2)(THCState *state, real a, real b);

/*
 A storage of these elements. The caller frees it. Waits for the current stream.
 */
THC_API THCStorage *THCStorage_(newWithSize3)(THCState *state, real a, real b, real c);

/*
 A storage of these elements. The caller frees it. Waits for the current stream.
 */
THC_API THCStorage *THCStorage_(newWithSize4)(THCState *state, real a, real b, real c, real d);

/*
 Reads a file into device memory. Size 0 is the whole file. `shared` must be 0. The caller frees it. Waits for the
 current stream.
 */
THC_API THCStorage *THCStorage_(newWithMapping)(THCState *state, const char *path, ptrdiff_t size, int shared);

/*
 Takes over `data`, from THCudaMalloc or cudaMalloc, unless TH_STORAGE_FREEMEM is then cleared. The caller frees the
 result. Does not wait.
 */
THC_API THCStorage *THCStorage_(newWithData)(THCState *state, real *data, ptrdiff_t size);

/*
 As newWithSize, from this allocator. The caller frees it. May wait for memory.
 */
THC_API
THCStorage *THCStorage_(newWithAllocator)(THCState *state,
                                          ptrdiff_t size,
                                          THCDeviceAllocator *allocator,
                                          void *context);

/*
 As newWithData, and this allocator frees `data`. The caller frees the result. Does not wait.
 */
THC_API
THCStorage *THCStorage_(newWithDataAndAllocator)(THCState *state,
                                                 real *data,
                                                 ptrdiff_t size,
                                                 THCDeviceAllocator *allocator,
                                                 void *context);

/*
 Keeps the base alive. While the view lives, resizing either is an error. The caller frees the result. Does not wait.
 */
THC_API THCStorage *THCStorage_(newView)(THCState *state, THCStorage *storage, ptrdiff_t offset, ptrdiff_t size);

/*
 Adds a reference. NULL is ignored. Does not wait.
 */
THC_API void THCStorage_(retain)(THCState *state, THCStorage *storage);

/*
 Drops a reference. NULL is ignored. Waits only if the allocator's free does.
 */
THC_API void THCStorage_(free)(THCState *state, THCStorage *storage);

/*
 The device address of the first element, or NULL. Borrowed. Does not wait.
 */
THC_API real *THCStorage_(data)(THCState *state, const THCStorage *storage);

/*
 The number of elements. Does not wait.
 */
THC_API ptrdiff_t THCStorage_(size)(THCState *state, const THCStorage *storage);

/*
 The bytes of an element. Does not wait.
 */
THC_API int THCStorage_(elementSize)(THCState *state);

/*
 The device of its memory. Does not wait.
 */
THC_API int THCStorage_(getDevice)(THCState *state, const THCStorage *storage);

/*
 Sets these bits of `flag`. Does not wait.
 */
THC_API void THCStorage_(setFlag)(THCState *state, THCStorage *storage, char flag);

/*
 Clears these bits of `flag`. Does not wait.
 */
THC_API void THCStorage_(clearFlag)(THCState *state, THCStorage *storage, char flag);

/*
 Keeps the common prefix. The memory is then on the current device, and `data` may have changed. May wait for memory,
 or in the allocator's free.
 */
THC_API void THCStorage_(resize)(THCState *state, THCStorage *storage, ptrdiff_t size);

/*
 Keeps the common prefix. The memory is then on the current device, and `data` may have changed. May wait for memory,
 or in the allocator's free.
 */
THC_API void THCStorage_(resizeBytes)(THCState *state, THCStorage *storage, ptrdiff_t bytes);

/*
 Waits for the current stream.
 */
THC_API real THCStorage_(get)(THCState *state, const THCStorage *storage, ptrdiff_t index);

/*
 Waits for the current stream.
 */
THC_API void THCStorage_(set)(THCState *state, THCStorage *storage, ptrdiff_t index, real value);

/*
 Does not wait.
 */
THC_API void THCStorage_(setAsync)(THCState *state, THCStorage *storage, ptrdiff_t index, real value);

/*
 Does not wait.
 */
THC_API void THCStorage_(fill)(THCState *state, THCStorage *storage, real value);

/*
 Once freed, the memory is not reused until the stream has caught up. Does not wait.
 */
THC_API void THCStorage_(recordStream)(THCState *state, THCStorage *storage, THCStream *stream);

/*
 Does not wait. The two may overlap, or be on different devices.
 */
THC_API void THCStorage_(copy)(THCState *state, THCStorage *target, THCStorage *source);

/*
 The same as copy. Does not wait.
 */
THC_API void THCStorage_(copyCuda)(THCState *state, THCStorage *target, THCStorage *source);

/*
 From device memory. Does not wait.
 */
THC_API void THCStorage_(rawCopy)(THCState *state, THCStorage *target, real *source);

/*
 Waits.
 */
THC_API void THCStorage_(copyCPU)(THCState *state, THCStorage *target, THStorage *source);

/*
 Waits.
 */
THC_API void THStorage_(copyCuda)(THCState *state, THStorage *target, THCStorage *source);

/*
 Waits.
 */
THC_API
void THCStorage_(copyFromHost)(THCState *state,
                               THCStorage *storage,
                               ptrdiff_t offset,
                               const real *from,
                               ptrdiff_t count);

/*
 Waits.
 */
THC_API void THCStorage_(copyToHost)(THCState *state, THCStorage *storage, ptrdiff_t offset, real *to, ptrdiff_t count);

/*
 With pinned memory, does not wait.
 */
THC_API
void THCStorage_(copyFromHostAsync)(THCState *state,
                                    THCStorage *storage,
                                    ptrdiff_t offset,
                                    const real *from,
                                    ptrdiff_t count);

/*
 With pinned memory, does not wait.
 */
THC_API
void THCStorage_(copyToHostAsync)(THCState *state,
                                  THCStorage *storage,
                                  ptrdiff_t offset,
                                  real *to,
                                  ptrdiff_t count);
