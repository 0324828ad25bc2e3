/* Written by cbindgen from src/ffi. Change that, and run `make headers`. */

/*
 Says whether some of the program was built with CUDA's headers, and so may have kernels. The headers call it. A
 binding without them calls it first, with false, to allow the fallback to the host backend. With true after that
 fallback, it ends the program. Does not wait.
 */
THC_API void THC_noteCode(bool hasCudaHeaders);

/*
 Says that some of the program was written for THC's cache, which then keeps THC's rules. The archive with the global
 `state` calls it. Does not wait.
 */
THC_API void THC_noteLegacyCode(void);

/*
 Says that some of the program is in the 1.x dialect. The headers call it. From then on, a failure that has no handler
 goes to `thrower`, if that is not NULL. Does not wait.
 */
THC_API void THC_note1xCode(THCThrower thrower);

/*
 Says that some of the program is built with `--default-stream per-thread`, so that threads share no block on stream
 0. The headers call it for such code. Does not wait.
 */
THC_API void THC_notePerThreadDefaultStream(void);

/*
 On the current device, for the current stream. The contents are arbitrary. The caller frees it. May wait for memory.
 */
THC_API THCAnyStorage *THCStorage_newWithSize(THCState *state, THCScalarType scalarType, ptrdiff_t size);

/*
 `value` points to one element of the storage's type. Waits.
 */
THC_API void THCStorage_set(THCState *state, void *storage, ptrdiff_t index, const void *value);

/*
 `value` points to room for one element of the storage's type. Waits.
 */
THC_API void THCStorage_get(THCState *state, const void *storage, ptrdiff_t index, void *value);

/*
 The device address of the first element, or NULL. Borrowed. Does not wait.
 */
THC_API void *THCStorage_data(THCState *state, const void *storage);

/*
 The number of elements. Does not wait.
 */
THC_API ptrdiff_t THCStorage_size(THCState *state, const void *storage);

/*
 The element type that it was made with. Does not wait.
 */
THC_API THCScalarType THCStorage_scalarType(THCState *state, const void *storage);

/*
 The device of its memory. Does not wait.
 */
THC_API int THCStorage_getDevice(THCState *state, const void *storage);

/*
 The number of references. Does not wait.
 */
THC_API int THCStorage_refcount(THCState *state, const void *storage);

/*
 Its TH_STORAGE_ or TH_TENSOR_ bits. Does not wait.
 */
THC_API char THCStorage_flag(THCState *state, const void *storage);

/*
 The allocator that frees its memory. Borrowed. Does not wait.
 */
THC_API THCDeviceAllocator *THCStorage_allocator(THCState *state, const void *storage);

/*
 What its allocator is passed. Borrowed. Does not wait.
 */
THC_API void *THCStorage_allocatorContext(THCState *state, const void *storage);

/*
 The storage that this one is a view of, or NULL. Borrowed. Does not wait.
 */
THC_API THCAnyStorage *THCStorage_view(THCState *state, const void *storage);

/*
 Keeps the common prefix. The memory is then on the current device, and `data` may have changed. May wait for memory,
 or in the allocator's free.
 */
THC_API void THCStorage_resize(THCState *state, void *storage, ptrdiff_t size);

/*
 Keeps the common prefix. The memory is then on the current device, and `data` may have changed. May wait for memory,
 or in the allocator's free.
 */
THC_API void THCStorage_resizeBytes(THCState *state, void *storage, ptrdiff_t bytes);

/*
 Adds a reference. NULL is ignored. Does not wait.
 */
THC_API void THCStorage_retain(THCState *state, void *storage);

/*
 Drops a reference. NULL is ignored. Waits only if the allocator's free does.
 */
THC_API void THCStorage_free(THCState *state, void *storage);

/*
 As THCStorage_data, for your own work on the current stream. That stream first follows the earlier work on the
 memory, and counts as a user until the storage is freed. Borrowed. The host does not wait.
 */
THC_API void *THCStorage_dataForCurrentStream(THCState *state, const void *storage);

/*
 Copies on the device, taking each storage's elements for the type given. A negative float wraps to a Byte. Does not
 wait.
 */
THC_API
void THCStorage_convert(THCState *state,
                        void *target,
                        THCScalarType targetType,
                        void *source,
                        THCScalarType sourceType);

/*
 Copies each source to its target, in row-major order and converting. The two must have as many elements. Every pair
 is checked before the first is copied. Waits, except for copies between device memory.
 */
THC_API void THC_copyArrays(THCState *state, const THCArray *targets, const THCArray *sources, ptrdiff_t count);

/*
 Waits. The routines are column-major, take device memory, and run on the current stream.
 */
THC_API float THCudaBlas_Sdot(THCState *state, long n, float *x, long incx, float *y, long incy);

/*
 The dot product of x and y. Waits for the current stream.
 */
THC_API double THCudaBlas_Ddot(THCState *state, long n, double *x, long incx, double *y, long incy);

/*
 y = alpha op(A) x + beta y, where A is m by n. Does not wait.
 */
THC_API
void THCudaBlas_Sgemv(THCState *state,
                      char trans,
                      long m,
                      long n,
                      float alpha,
                      float *a,
                      long lda,
                      float *x,
                      long incx,
                      float beta,
                      float *y,
                      long incy);

/*
 As THCudaBlas_Sgemv. Does not wait.
 */
THC_API
void THCudaBlas_Dgemv(THCState *state,
                      char trans,
                      long m,
                      long n,
                      double alpha,
                      double *a,
                      long lda,
                      double *x,
                      long incx,
                      double beta,
                      double *y,
                      long incy);

/*
 A += alpha x y', where A is m by n. Does not wait.
 */
THC_API
void THCudaBlas_Sger(THCState *state,
                     long m,
                     long n,
                     float alpha,
                     float *x,
                     long incx,
                     float *y,
                     long incy,
                     float *a,
                     long lda);

/*
 As THCudaBlas_Sger. Does not wait.
 */
THC_API
void THCudaBlas_Dger(THCState *state,
                     long m,
                     long n,
                     double alpha,
                     double *x,
                     long incx,
                     double *y,
                     long incy,
                     double *a,
                     long lda);

/*
 C = alpha op(A) op(B) + beta C, where C is m by n. Does not wait.
 */
THC_API
void THCudaBlas_Sgemm(THCState *state,
                      char transa,
                      char transb,
                      long m,
                      long n,
                      long k,
                      float alpha,
                      float *a,
                      long lda,
                      float *b,
                      long ldb,
                      float beta,
                      float *c,
                      long ldc);

/*
 As THCudaBlas_Sgemm. Does not wait.
 */
THC_API
void THCudaBlas_Dgemm(THCState *state,
                      char transa,
                      char transb,
                      long m,
                      long n,
                      long k,
                      double alpha,
                      double *a,
                      long lda,
                      double *b,
                      long ldb,
                      double beta,
                      double *c,
                      long ldc);

/*
 The three arrays are in device memory. Does not wait.
 */
THC_API
void THCudaBlas_SgemmBatched(THCState *state,
                             char transa,
                             char transb,
                             long m,
                             long n,
                             long k,
                             float alpha,
                             const float **a,
                             long lda,
                             const float **b,
                             long ldb,
                             float beta,
                             float **c,
                             long ldc,
                             long batchCount);

/*
 As THCudaBlas_SgemmBatched. Does not wait.
 */
THC_API
void THCudaBlas_DgemmBatched(THCState *state,
                             char transa,
                             char transb,
                             long m,
                             long n,
                             long k,
                             double alpha,
                             const double **a,
                             long lda,
                             const double **b,
                             long ldb,
                             double beta,
                             double **c,
                             long ldc,
                             long batchCount);

/*
 A product for each of `batchCount` sets of matrices, which lie their strides apart. Does not wait.
 */
THC_API
void THCudaBlas_SgemmStridedBatched(THCState *state,
                                    char transa,
                                    char transb,
                                    long m,
                                    long n,
                                    long k,
                                    float alpha,
                                    const float *a,
                                    long lda,
                                    long strideA,
                                    const float *b,
                                    long ldb,
                                    long strideB,
                                    float beta,
                                    float *c,
                                    long ldc,
                                    long strideC,
                                    long batchCount);

/*
 As THCudaBlas_SgemmStridedBatched. Does not wait.
 */
THC_API
void THCudaBlas_DgemmStridedBatched(THCState *state,
                                    char transa,
                                    char transb,
                                    long m,
                                    long n,
                                    long k,
                                    double alpha,
                                    const double *a,
                                    long lda,
                                    long strideA,
                                    const double *b,
                                    long ldb,
                                    long strideB,
                                    double beta,
                                    double *c,
                                    long ldc,
                                    long strideC,
                                    long batchCount);

/*
 The handler is called when the heap has grown much, and when memory runs out, for as long as it frees something. It
 may raise. Does not wait.
 */
THC_API void THCSetGCHandler(THCState *state, THCGCHandler handler, void *data);

/*
 Counts device memory from elsewhere towards the next collection. Waits only if the GC handler does.
 */
THC_API void THCHeapUpdate(THCState *state, ptrdiff_t bytes);

/*
 Such as "1.2.3". It lives for ever. Does not wait.
 */
THC_API const char *THC_version(void);

/*
 "cuda" or "host". It lives for ever. Does not wait.
 */
THC_API const char *THC_backend(void);

/*
 Never raises: 0 when there is none. Does not wait.
 */
THC_API int THCDevice_count(void);

/*
 The CUDA runtime's current device. Creates no context. Does not wait.
 */
THC_API int THCDevice_get(void);

/*
 Never raises: -1 on failure. Does not wait.
 */
THC_API int THCDevice_tryGet(void);

/*
 Makes the device this thread's current one, for the CUDA runtime too. Does not wait.
 */
THC_API void THCDevice_set(int device);

/*
 Sets the device. Returns the previous one, or -1 if the thread had no context. Does not wait.
 */
THC_API int THCDevice_exchange(int device);

/*
 Undoes THCDevice_exchange, -1 included. Never raises. Does not wait.
 */
THC_API void THCDevice_restore(int previous);

/*
 Leaves the current device as it was. Waits for all work on the device.
 */
THC_API void THCDevice_synchronize(int device);

/*
 The caching device allocator. THC_ALLOCATOR chooses how it gets its memory. It lives for ever. Does not wait.
 */
THC_API THCDeviceAllocator *THCCachingAllocator_get(void);

/*
 Asks the program's own THC or CUDA runtime, as only that knows the layout which the program expects. It lives for
 ever. Does not wait.
 */
THC_API THCDeviceProperties *THCState_getDeviceProperties(THCState *state, int device);

/*
 Those of the current device. It lives for ever. Does not wait.
 */
THC_API THCDeviceProperties *THCState_getCurrentDeviceProperties(THCState *state);

/*
 Sets this thread's handler. It may longjmp, throw, exit or return. NULL removes it. Does not wait.
 */
THC_API void THC_setErrorHandler(THCErrorHandler handler, void *data);

/*
 Sets this thread's handler for bad arguments. Without one, they go to its error handler. Does not wait.
 */
THC_API void THC_setArgErrorHandler(THCArgErrorHandler handler, void *data);

/*
 For every thread without a handler of its own. Does not wait.
 */
THC_API void THC_setDefaultErrorHandler(THCErrorHandler handler, void *data);

/*
 For every thread without a handler of its own. Does not wait.
 */
THC_API void THC_setDefaultArgErrorHandler(THCArgErrorHandler handler, void *data);

/*
 Sets this thread's mode, and returns the previous one. Does not wait.
 */
THC_API THCErrorMode THC_setErrorMode(THCErrorMode mode);

/*
 This thread's last failure, until it is cleared. Does not wait.
 */
THC_API THCError THC_lastError(void);

/*
 Empty when there is no error. The thread's next failure overwrites it. Borrowed. Does not wait.
 */
THC_API const char *THC_lastErrorMessage(void);

/*
 Forgets this thread's last error. Does not wait.
 */
THC_API void THC_clearError(void);

/*
 Raises the caller's own error and never returns. A negative `argument` means none. Does not wait.
 */
THC_API void THC_raise(int argument, const char *message) THC_NORETURN;

/*
 Behind THCudaCheck. Never returns after a failure. Does not wait.
 */
THC_API void __THCudaCheck(cudaError_t error, const char *file, int line);

/*
 Behind THCudaCheckWarn. Writes a failure to stderr. Does not wait.
 */
THC_API void __THCudaCheckWarn(cudaError_t error, const char *file, int line);

/*
 `flags` combines THC_EVENT_TIMING, THC_EVENT_BLOCKING_SYNC and THC_EVENT_EXTERNAL. The caller frees it. Does not
 wait.
 */
THC_API THCEvent *THCEvent_new(int flags);

/*
 Adds a reference. NULL is ignored. Does not wait.
 */
THC_API void THCEvent_retain(THCEvent *event);

/*
 Drops a reference. NULL is ignored. Does not wait.
 */
THC_API void THCEvent_free(THCEvent *event);

/*
 The first record ties the event to that stream's device. Does not wait.
 */
THC_API void THCEvent_record(THCEvent *event, THCStream *stream);

/*
 The stream, of any device, waits for the event. Does nothing until the event is recorded. The host does not wait.
 */
THC_API void THCEvent_block(THCEvent *event, THCStream *stream);

/*
 True until recorded, and again once the recorded work is complete. Does not wait.
 */
THC_API bool THCEvent_query(THCEvent *event);

/*
 Waits for the last record.
 */
THC_API void THCEvent_synchronize(THCEvent *event);

/*
 In milliseconds. Both must be timed, recorded on one device, and complete. Does not wait.
 */
THC_API double THCEvent_elapsedTime(THCEvent *start, THCEvent *end);

/*
 -1 until recorded. Does not wait.
 */
THC_API int THCEvent_device(THCEvent *event);

/*
 NULL until recorded. Borrowed. Does not wait.
 */
THC_API cudaEvent_t THCEvent_event(THCEvent *event);

/*
 For the whole process. The hook runs on the calling thread, and must return. NULL removes it. Does not wait.
 */
THC_API void THC_setSyncHook(THCSyncHook hook, void *data);

/*
 The generators of the program's own THC, made on first use. Without one it fails: see thc-run. Borrowed. May wait on
 first use.
 */
THC_API THCRNGState *THCState_getRngState(THCState *state);

/*
 Rounds to nearest even. Does not wait.
 */
THC_API THCHalf THC_float2half(float value);

/*
 Exact. Does not wait.
 */
THC_API float THC_half2float(THCHalf value);

/*
 Converts device memory on the current stream. Does not wait.
 */
THC_API void THCFloat2Half(THCState *state, THCHalf *to, float *from, ptrdiff_t count);

/*
 Converts device memory on the current stream. Does not wait.
 */
THC_API void THCHalf2Float(THCState *state, float *to, THCHalf *from, ptrdiff_t count);

/*
 Whether the current device computes with halves: compute capability 5.3 and later. Does not wait.
 */
THC_API int THC_nativeHalfInstructions(THCState *state);

/*
 As in THC, true only for compute capability 6.0. Does not wait.
 */
THC_API int THC_fastHalfInstructions(THCState *state);

/*
 From the state's pinned allocator. The caller frees it with THCudaHostFree. May wait for memory.
 */
THC_API void *THCudaHostAlloc(THCState *state, size_t bytes);

/*
 Gives a block back to the state's pinned allocator. Unless that is the caching one, waits for the device.
 */
THC_API void THCudaHostFree(THCState *state, void *pointer);

/*
 THCCachingHostAllocator_recordEvent on the current stream. Does not wait.
 */
THC_API void THCudaHostRecord(THCState *state, void *pointer);

/*
 The block around the pointer is kept for all the work that is queued on the stream before its free. Does not wait.
 */
THC_API cudaError_t THCCachingHostAllocator_recordEvent(void *pointer, THCStream *stream);

/*
 Gives the driver the idle pinned memory. Waits for running work.
 */
THC_API void THCCachingHostAllocator_emptyCache(void);

/*
 The most idle pinned memory to keep. With 0, the default, that follows the program's recent peak. Does not wait.
 */
THC_API void THCCachingHostAllocator_setIdleLimit(size_t bytes);

/*
 Makes cuBLAS handles 1 to `count` available on every device. A state starts with one. Does not wait.
 */
THC_API void THCState_reserveBlasHandles(THCState *state, int count);

/*
 How many cuBLAS handles each device has. Does not wait.
 */
THC_API int THCState_getNumBlasHandles(THCState *state);

/*
 Created on first use, and destroyed by THCudaShutdown. Borrowed. May wait on first use.
 */
THC_API THCBlasHandle THCState_getDeviceBlasHandle(THCState *state, int device, int index);

/*
 As in THC, the caller sets the handle's stream. Borrowed. May wait on first use.
 */
THC_API THCBlasHandle THCState_getCurrentBlasHandle(THCState *state);

/*
 This thread's handle number. Does not wait.
 */
THC_API int THCState_getCurrentBlasHandleIndex(THCState *state);

/*
 For this thread. Does not wait.
 */
THC_API void THCState_setCurrentBlasHandleIndex(THCState *state, int index);

/*
 This and the next five are for cuSPARSE what the six above are for cuBLAS. Does not wait.
 */
THC_API void THCState_reserveSparseHandles(THCState *state, int count);

/*
 How many cuSPARSE handles each device has. Does not wait.
 */
THC_API int THCState_getNumSparseHandles(THCState *state);

/*
 As for cuBLAS. Borrowed. May wait on first use.
 */
THC_API THCSparseHandle THCState_getDeviceSparseHandle(THCState *state, int device, int index);

/*
 As for cuBLAS. Borrowed. May wait on first use.
 */
THC_API THCSparseHandle THCState_getCurrentSparseHandle(THCState *state);

/*
 This thread's handle number. Does not wait.
 */
THC_API int THCState_getCurrentSparseHandleIndex(THCState *state);

/*
 For this thread. Does not wait.
 */
THC_API void THCState_setCurrentSparseHandleIndex(THCState *state, int index);

/*
 Behind THCublasCheck. Never returns after a failure. Does not wait.
 */
THC_API void __THCublasCheck(int status, const char *file, int line);

/*
 Behind THCusparseCheck. Never returns after a failure. Does not wait.
 */
THC_API void __THCusparseCheck(int status, const char *file, int line);

/*
 From the state's allocator, for the current stream. Asks the GC handler before it gives up. The caller frees it with
 THCudaFree. May wait for memory.
 */
THC_API cudaError_t THCudaMalloc(THCState *state, void **pointer, size_t bytes);

/*
 The caching allocator counts the current stream as a user of the block, and does not wait. The plain one waits for
 the device. Both also take a pointer from cudaMalloc.
 */
THC_API cudaError_t THCudaFree(THCState *state, void *pointer);

/*
 For the current device. What the state's allocator has cached counts as free, and what its limit forbids does not.
 Does not wait.
 */
THC_API cudaError_t THCudaMemGetInfo(THCState *state, size_t *freeBytes, size_t *totalBytes);

/*
 As THCudaMemGetInfo, and the largest block that could be had. Does not wait.
 */
THC_API
cudaError_t THCudaMemGetInfoCached(THCState *state,
                                   size_t *freeBytes,
                                   size_t *totalBytes,
                                   size_t *largestBlock);

/*
 The driver allocation around a pointer, for cudaIpcGetMemHandle. `bytes` may be NULL. Borrowed. Does not wait.
 */
THC_API void *THCCachingAllocator_getBaseAllocation(void *pointer, size_t *bytes);

/*
 Once freed, the block around the pointer waits for the stream. NULL and foreign pointers are ignored. The host does
 not wait.
 */
THC_API void THCCachingAllocator_recordStream(void *pointer, THCStream *stream);

/*
 Held while the device cache gives memory back to the driver. Hold it while launching a collective on several devices.
 Meanwhile, a request of this thread that needs such a free is out of memory. It lives for ever. Does not wait.
 */
THC_API THCMutex *THCCachingAllocator_getCudaFreeMutex(void);

/*
 Gives the driver the idle memory of every device. Waits for running work.
 */
THC_API void THCCachingAllocator_emptyCache(void);

/*
 Adds to `cachedBytes`, and raises `largestBlock`. Does not wait.
 */
THC_API void THCCachingAllocator_cacheInfo(int device, size_t *cachedBytes, size_t *largestBlock);

/*
 Limits the reserved bytes, and trims the cache to that. 0 means no limit. May wait for running work.
 */
THC_API void THCCachingAllocator_setLimit(int device, size_t bytes);

/*
 Keeps reserved memory near `ratio` times the peak of live memory, by making streams wait for each other. It refuses no
 request. 0 means no target. Does not wait.
 */
THC_API void THCCachingAllocator_setTarget(int device, double ratio);

/*
 Chooses the mode, and a target unless that is 0, for every device. THC_ALLOCATOR and THC_MEMORY_TARGET override them.
 Changing the mode is an error while memory is allocated, and no other thread may allocate meanwhile. It does not
 start the driver, so the process can still fork. Waits only to give back the memory of another mode.
 */
THC_API void THCCachingAllocator_setDefaults(bool expandable, double target);

/*
 Grows the cache to `bytes` now, for any stream to use. Does not wait.
 */
THC_API void THCCachingAllocator_reserve(int device, size_t bytes);

/*
 Gives idle memory back until at most `keepBytes` are reserved, and returns how much. May wait for running work.
 */
THC_API size_t THCCachingAllocator_trim(int device, size_t keepBytes);

/*
 A zeroed state, to be freed by THCState_free. Does not wait.
 */
THC_API THCState *THCState_alloc(void);

/*
 Ignores NULL and the default state. May wait, if the state was not shut down.
 */
THC_API void THCState_free(THCState *state);

/*
 The state that NULL stands for, initialised on first use. It lives for ever. Does not wait.
 */
THC_API THCState *THCState_getDefault(void);

/*
 Starts the driver. Creates no context, and keeps the allocators that are already set. With none set, device memory
 comes from the plain allocator, whose free waits for the device as cudaFree does. This call does not wait.
 */
THC_API void THCudaInit(THCState *state);

/*
 Behind THCudaInit in the 1.x dialect, where a state that has no allocators set gets the two caches. Does not wait.
 */
THC_API void THC1xState_init(THCState *state);

/*
 Releases the state's streams, scratch space, handles and generators, and empties its allocators' caches. Never
 raises. Waits for the devices.
 */
THC_API void THCudaShutdown(THCState *state);

/*
 How many devices there are. Does not wait.
 */
THC_API int THCState_getNumDevices(THCState *state);

/*
 The state's allocator of pinned memory. Borrowed. Does not wait.
 */
THC_API THAllocator *THCState_getCudaHostAllocator(THCState *state);

/*
 The state's allocator of managed memory. Borrowed. Does not wait.
 */
THC_API THAllocator *THCState_getCudaUVAAllocator(THCState *state);

/*
 The state's allocator of device memory. Borrowed. Does not wait.
 */
THC_API THCDeviceAllocator *THCState_getDeviceAllocator(THCState *state);

/*
 NULL means the caching allocator. Does not wait.
 */
THC_API void THCState_setDeviceAllocator(THCState *state, THCDeviceAllocator *allocator);

/*
 As in THC, this tells whether the state's *pinned* allocator is the caching one. Does not wait.
 */
THC_API int THCState_isCachingAllocatorEnabled(THCState *state);

/*
 Makes streams 1 to `count` available on every device. Each is created on first use. Does not wait.
 */
THC_API void THCState_reserveStreams(THCState *state, int count, int nonBlocking);

/*
 How many streams THCState_reserveStreams has made available. Does not wait.
 */
THC_API int THCState_getNumStreams(THCState *state);

/*
 Index 0 is the default stream. Borrowed. Does not wait.
 */
THC_API cudaStream_t THCState_getDeviceStream(THCState *state, int device, int index);

/*
 -1 when the current stream is not one of the state's. Does not wait.
 */
THC_API int THCState_getCurrentStreamIndex(THCState *state);

/*
 Sets this thread's stream on every device. Does not wait.
 */
THC_API void THCState_setCurrentStreamIndex(THCState *state, int index);

/*
 NULL when the current stream is not one of the state's. Borrowed. May wait for memory.
 */
THC_API void *THCState_getCurrentDeviceScratchSpace(THCState *state);

/*
 Device memory for the work of one indexed stream, made on first use. Borrowed. May wait for memory.
 */
THC_API void *THCState_getDeviceScratchSpace(THCState *state, int device, int index);

/*
 The bytes of a scratch space. Does not wait.
 */
THC_API size_t THCState_getCurrentDeviceScratchSpaceSize(THCState *state);

/*
 The bytes of a scratch space. Does not wait.
 */
THC_API size_t THCState_getDeviceScratchSpaceSize(THCState *state, int device);

/*
 Whether `device` can use the memory of `peer`. Turns that on, unless a state has refused it. Does not wait.
 */
THC_API int THCState_getPeerToPeerAccess(THCState *state, int device, int peer);

/*
 Allows or refuses `device` the memory of `peer`. A refusal turns the access off for the whole process, until this
 state ends. May wait for running work.
 */
THC_API void THCState_setPeerToPeerAccess(THCState *state, int device, int peer, int enable);

/*
 Whether checkGPU accepts tensors of peers. Does not wait.
 */
THC_API int THCState_getKernelPeerToPeerAccessEnabled(THCState *state);

/*
 Sets whether checkGPU accepts tensors of peers. Does not wait.
 */
THC_API void THCState_setKernelPeerToPeerAccessEnabled(THCState *state, int enable);

/*
 What THCMemoryStats calls allocated. Does not wait.
 */
THC_API uint64_t THCCachingAllocator_currentMemoryAllocated(int device);

/*
 What THCMemoryStats calls peakAllocated. Does not wait.
 */
THC_API uint64_t THCCachingAllocator_maxMemoryAllocated(int device);

/*
 What THCMemoryStats calls reserved. Does not wait.
 */
THC_API uint64_t THCCachingAllocator_currentMemoryCached(int device);

/*
 What THCMemoryStats calls peakReserved. Does not wait.
 */
THC_API uint64_t THCCachingAllocator_maxMemoryCached(int device);

/*
 How many requests have made their thread wait for the device, because memory was short or outgrown. Does not itself
 wait.
 */
THC_API uint64_t THCCachingAllocator_hostWaits(int device);

/*
 How many requests have made their stream wait for another, under a target or a limit. Does not wait.
 */
THC_API uint64_t THCCachingAllocator_streamWaits(int device);

/*
 Set `structSize` first. Does not wait.
 */
THC_API void THCCachingAllocator_getStats(int device, THCMemoryStats *stats);

/*
 Set `structSize` first. Does not wait.
 */
THC_API void THCCachingHostAllocator_getStats(THCMemoryStats *stats);

/*
 Lowers both peaks to the present figures. Does not wait.
 */
THC_API void THCCachingAllocator_resetPeaks(int device);

/*
 A counted stream on the current device. The caller frees it. Does not wait.
 */
THC_API THCStream *THCStream_new(int flags);

/*
 As THCStream_new. A lower priority is more urgent, and is clamped. The caller frees it. Does not wait.
 */
THC_API THCStream *THCStream_newWithPriority(int flags, int priority);

/*
 Always a distinct stream. A lower priority is more urgent, and is clamped. The caller frees it. Does not wait.
 */
THC_API THCStream *THCStream_newOnDevice(int device, int flags, int priority);

/*
 Someone else's stream, which must live until the last THCStream_free. It is never destroyed here. The caller frees
 it. Does not wait.
 */
THC_API THCStream *THCStream_wrap(cudaStream_t stream, int device);

/*
 Someone else's stream, as a handle that lives for ever and may outlive it. Its freed memory passes to other streams
 as a raw stream's does. Does not wait.
 */
THC_API THCStream *THCStream_fromExternal(cudaStream_t stream, int device);

/*
 Lives for ever. Does not wait.
 */
THC_API THCStream *THCStream_defaultStream(int device);

/*
 The next of 32 non-blocking streams, which live for ever. The priority is clamped to 0 .. -3. Does not wait.
 */
THC_API THCStream *THCStream_fromPool(int priority, int device);

/*
 THCStream_fromPool, with priority -1 or 0. It lives for ever. Does not wait.
 */
THC_API THCStream *getStreamFromPool(bool isHighPriority, int device);

/*
 Adds a reference. NULL is ignored. Does not wait.
 */
THC_API void THCStream_retain(THCStream *stream);

/*
 Returns at once. Queued work still runs. Does not wait.
 */
THC_API void THCStream_free(THCStream *stream);

/*
 This thread's stream on a device. Borrowed. Does not wait.
 */
THC_API THCStream *THCStream_current(int device);

/*
 Makes the stream current on its own device. Returns the previous one, which the caller frees. Does not wait.
 */
THC_API THCStream *THCStream_exchange(THCStream *stream);

/*
 The native stream. Borrowed. Does not wait.
 */
THC_API cudaStream_t THCStream_stream(THCStream *stream);

/*
 The stream's device. Does not wait.
 */
THC_API int THCStream_device(THCStream *stream);

/*
 The number of references. Does not wait.
 */
THC_API int THCStream_refcount(THCStream *stream);

/*
 The stream's priority. Lower is more urgent. Does not wait.
 */
THC_API int THCStream_priority(THCStream *stream);

/*
 0 or cudaStreamNonBlocking. Does not wait.
 */
THC_API int THCStream_flags(THCStream *stream);

/*
 The greatest priority is the lower number. Either pointer may be NULL. Does not wait.
 */
THC_API void THCStream_priorityRange(int device, int *least, int *greatest);

/*
 Whether all queued work is complete. Does not wait.
 */
THC_API bool THCStream_query(THCStream *stream);

/*
 Waits for all work on the stream.
 */
THC_API void THCStream_synchronize(THCStream *stream);

/*
 Later work on `stream` waits for what is now queued on `other`. The host does not wait.
 */
THC_API void THCStream_waitStream(THCStream *stream, THCStream *other);

/*
 The stream waits until the callback returns. It runs on another thread, and must not call CUDA or libTHC. The host
 does not wait.
 */
THC_API void THCStream_addCallback(THCStream *stream, THCCallback callback, void *data);

/*
 This thread's stream on the current device. Borrowed. Does not wait.
 */
THC_API THCStream *THCState_getStream(THCState *state);

/*
 This thread's stream on a device. Borrowed. Does not wait.
 */
THC_API THCStream *THCState_getStreamOnDevice(THCState *state, int device);

/*
 The stream must be on the current device. It is retained while it is current. A classic state's choice does not move
 the work of another classic state. Does not wait.
 */
THC_API void THCState_setStream(THCState *state, THCStream *stream);

/*
 As THCState_setStream, for a stream on that device. Does not wait.
 */
THC_API void THCState_setStreamOnDevice(THCState *state, int device, THCStream *stream);

/*
 With a NULL state this gives the NULL stream, as in THC. Borrowed. Does not wait.
 */
THC_API cudaStream_t THCState_getCurrentStream(THCState *state);

/*
 This thread's native stream on a device. Borrowed. Does not wait.
 */
THC_API cudaStream_t THCState_getCurrentStreamOnDevice(THCState *state, int device);

/*
 Keeps the current stream busy for a number of device clock cycles. Does not wait.
 */
THC_API void THC_sleep(THCState *state, long long cycles);

/*
 The functions whose names start so are behind the tensor functions of the 1.x dialect: call those instead. The
 caller frees the result. May wait for memory.
 */
THC_API
THCAnyTensor *THC1xTensor_new(THCState *state,
                              THCScalarType scalarType,
                              THCAnyStorage *storage,
                              ptrdiff_t offset,
                              THLongStorage *sizes,
                              THLongStorage *strides);

/*
 Makes the tensor a view of the storage, which it retains and grows if need be. May wait for memory.
 */
THC_API
void THC1xTensor_setStorage(THCState *state,
                            THCScalarType scalarType,
                            THCAnyTensor *tensor,
                            THCAnyStorage *storage,
                            ptrdiff_t offset,
                            THLongStorage *sizes,
                            THLongStorage *strides);

/*
 Grows the storage if need be, and never shrinks it. May wait for memory.
 */
THC_API
void THC1xTensor_resize(THCState *state,
                        THCScalarType scalarType,
                        THCAnyTensor *tensor,
                        THLongStorage *sizes,
                        THLongStorage *strides);

/*
 Takes the sizes of `model`. May wait for memory.
 */
THC_API void THC1xTensor_resizeAs(THCState *state, THCScalarType scalarType, THCAnyTensor *tensor, THCAnyTensor *model);

/*
 Takes ownership, unless it fails. The caller frees the result. Does not wait.
 */
THC_API
THCAnyTensor *THC1xTensor_fromDLPack(THCState *state,
                                     THCScalarType scalarType,
                                     THCDLManagedTensorVersioned *managed);

/*
 Makes the tensor a view of the source, over a range of one dimension. Does not wait.
 */
THC_API
void THC1xTensor_narrow(THCState *state,
                        THCScalarType scalarType,
                        THCAnyTensor *tensor,
                        THCAnyTensor *source,
                        int dimension,
                        long first,
                        long size);

/*
 A new view of the tensor, over a range of one dimension. The caller frees it. Does not wait.
 */
THC_API
THCAnyTensor *THC1xTensor_newNarrow(THCState *state,
                                    THCScalarType scalarType,
                                    THCAnyTensor *tensor,
                                    int dimension,
                                    long first,
                                    long size);

/*
 Makes the tensor a view of the source, at one index of a dimension. Does not wait.
 */
THC_API
void THC1xTensor_select(THCState *state,
                        THCScalarType scalarType,
                        THCAnyTensor *tensor,
                        THCAnyTensor *source,
                        int dimension,
                        long index);

/*
 A new view of the tensor, at one index of a dimension. The caller frees it. Does not wait.
 */
THC_API
THCAnyTensor *THC1xTensor_newSelect(THCState *state,
                                    THCScalarType scalarType,
                                    THCAnyTensor *tensor,
                                    int dimension,
                                    long index);

/*
 Makes the tensor a view of the source, as windows along a dimension. Does not wait.
 */
THC_API
void THC1xTensor_unfold(THCState *state,
                        THCScalarType scalarType,
                        THCAnyTensor *tensor,
                        THCAnyTensor *source,
                        int dimension,
                        long size,
                        long step);

/*
 A new view of the tensor, as windows along a dimension. The caller frees it. Does not wait.
 */
THC_API
THCAnyTensor *THC1xTensor_newUnfold(THCState *state,
                                    THCScalarType scalarType,
                                    THCAnyTensor *tensor,
                                    int dimension,
                                    long size,
                                    long step);

/*
 Makes the tensor a view of the source, without its dimensions of size 1. Does not wait.
 */
THC_API void THC1xTensor_squeeze(THCState *state, THCScalarType scalarType, THCAnyTensor *tensor, THCAnyTensor *source);

/*
 Makes the tensor a view of the source, without this dimension, if its size is 1. Does not wait.
 */
THC_API
void THC1xTensor_squeeze1d(THCState *state,
                           THCScalarType scalarType,
                           THCAnyTensor *tensor,
                           THCAnyTensor *source,
                           int dimension);

/*
 Makes the tensor a view of the source, with a new dimension of size 1. Does not wait.
 */
THC_API
void THC1xTensor_unsqueeze1d(THCState *state,
                             THCScalarType scalarType,
                             THCAnyTensor *tensor,
                             THCAnyTensor *source,
                             int dimension);

/*
 A new view with these sizes. The caller frees it. Does not wait.
 */
THC_API
THCAnyTensor *THC1xTensor_newView(THCState *state,
                                  THCScalarType scalarType,
                                  THCAnyTensor *tensor,
                                  THLongStorage *sizes);

/*
 The number of dimensions. Does not wait.
 */
THC_API int THC1xTensor_nDimension(THCState *state, const THCAnyTensor *tensor);

/*
 The size of a dimension. Does not wait.
 */
THC_API long THC1xTensor_size(THCState *state, const THCAnyTensor *tensor, int dimension);

/*
 The stride of a dimension, in elements. Does not wait.
 */
THC_API long THC1xTensor_stride(THCState *state, const THCAnyTensor *tensor, int dimension);

/*
 Behind the classic THCTensor_(newView). One size may be -1. As from PyTorch 0.4.0 on, the tensor need not be
 contiguous, as long as no new dimension spans a gap. The caller frees the result. Does not wait.
 */
THC_API THCAnyTensor *THCTensor_newView(THCState *state, THCAnyTensor *tensor, THLongStorage *sizes);

/*
 On the device, converting. A negative float wraps to a Byte. Does not wait.
 */
THC_API
void THC1xTensor_convert(THCState *state,
                         THCAnyTensor *target,
                         THCScalarType targetType,
                         THCAnyTensor *source,
                         THCScalarType sourceType);
