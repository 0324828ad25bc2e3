/* Written by cbindgen from src/ffi. Change that, and run `make headers`. */

/*
 Sets this thread's handler. It may longjmp, throw, exit or return. NULL removes it.
 */
THC_API void THC_setErrorHandler(THCErrorHandler handler, void *data);

/*
 Sets this thread's handler for bad arguments. Without one, they go to its error handler.
 */
THC_API void THC_setArgErrorHandler(THCArgErrorHandler handler, void *data);

/*
 For every thread without a handler of its own.
 */
THC_API void THC_setDefaultErrorHandler(THCErrorHandler handler, void *data);

/*
 For every thread without a handler of its own.
 */
THC_API void THC_setDefaultArgErrorHandler(THCArgErrorHandler handler, void *data);

/*
 Sets this thread's mode, and returns the previous one.
 */
THC_API THCErrorMode THC_setErrorMode(THCErrorMode mode);

/*
 This thread's last failure, until it is cleared.
 */
THC_API THCError THC_lastError(void);

/*
 Empty when there is no error. The thread's next failure overwrites it.
 */
THC_API const char *THC_lastErrorMessage(void);

THC_API void THC_clearError(void);

/*
 Raises the caller's own error and never returns. A negative `argument` means none.
 */
THC_API void THC_raise(int argument, const char *message) THC_NORETURN;

/*
 Behind THCudaCheck. Never returns after a failure.
 */
THC_API void __THCudaCheck(cudaError_t error, const char *file, int line);

/*
 Behind THCudaCheckWarn. Writes a failure to stderr.
 */
THC_API void __THCudaCheckWarn(cudaError_t error, const char *file, int line);

/*
 A zeroed state, to be freed by THCState_free.
 */
THC_API THCState *THCState_alloc(void);

/*
 Ignores NULL and the default state.
 */
THC_API void THCState_free(THCState *state);

/*
 The state that NULL stands for, initialised on first use.
 */
THC_API THCState *THCState_getDefault(void);

/*
 Starts the driver. Creates no context, and keeps the allocators that are already set.
 */
THC_API void THCudaInit(THCState *state);

/*
 Releases the state's streams, scratch space, handles and generators, and empties its allocators' caches.
 Never raises.
 */
THC_API void THCudaShutdown(THCState *state);

THC_API int THCState_getNumDevices(THCState *state);

THC_API THAllocator *THCState_getCudaHostAllocator(THCState *state);

THC_API THAllocator *THCState_getCudaUVAAllocator(THCState *state);

THC_API THCDeviceAllocator *THCState_getDeviceAllocator(THCState *state);

/*
 NULL means the caching allocator.
 */
THC_API void THCState_setDeviceAllocator(THCState *state, THCDeviceAllocator *allocator);

/*
 As in THC, this tells whether the state's *pinned* allocator is the caching one.
 */
THC_API int THCState_isCachingAllocatorEnabled(THCState *state);

/*
 Makes streams 1 to `count` available on every device. Each is created on first use.
 */
THC_API void THCState_reserveStreams(THCState *state, int count, int nonBlocking);

THC_API int THCState_getNumStreams(THCState *state);

/*
 Index 0 is the default stream.
 */
THC_API cudaStream_t THCState_getDeviceStream(THCState *state, int device, int index);

/*
 -1 when the current stream is not one of the state's.
 */
THC_API int THCState_getCurrentStreamIndex(THCState *state);

/*
 Sets this thread's stream on every device.
 */
THC_API void THCState_setCurrentStreamIndex(THCState *state, int index);

/*
 NULL when the current stream is not one of the state's.
 */
THC_API void *THCState_getCurrentDeviceScratchSpace(THCState *state);

THC_API void *THCState_getDeviceScratchSpace(THCState *state, int device, int index);

THC_API size_t THCState_getCurrentDeviceScratchSpaceSize(THCState *state);

THC_API size_t THCState_getDeviceScratchSpaceSize(THCState *state, int device);

/*
 Whether `device` can use the memory of `peer`. Turns that on, unless the state has refused it.
 */
THC_API int THCState_getPeerToPeerAccess(THCState *state, int device, int peer);

THC_API void THCState_setPeerToPeerAccess(THCState *state, int device, int peer, int enable);

/*
 Whether checkGPU accepts tensors of peers.
 */
THC_API int THCState_getKernelPeerToPeerAccessEnabled(THCState *state);

THC_API void THCState_setKernelPeerToPeerAccessEnabled(THCState *state, int enable);

/*
 Makes cuBLAS handles 1 to `count` available on every device. A state starts with one.
 */
THC_API void THCState_reserveBlasHandles(THCState *state, int count);

THC_API int THCState_getNumBlasHandles(THCState *state);

/*
 Created on first use, and destroyed by THCudaShutdown.
 */
THC_API THCBlasHandle THCState_getDeviceBlasHandle(THCState *state, int device, int index);

/*
 As in THC, the caller sets the handle's stream.
 */
THC_API THCBlasHandle THCState_getCurrentBlasHandle(THCState *state);

THC_API int THCState_getCurrentBlasHandleIndex(THCState *state);

/*
 For this thread.
 */
THC_API void THCState_setCurrentBlasHandleIndex(THCState *state, int index);

/*
 This and the next five are for cuSPARSE what the six above are for cuBLAS.
 */
THC_API void THCState_reserveSparseHandles(THCState *state, int count);

THC_API int THCState_getNumSparseHandles(THCState *state);

THC_API THCSparseHandle THCState_getDeviceSparseHandle(THCState *state, int device, int index);

THC_API THCSparseHandle THCState_getCurrentSparseHandle(THCState *state);

THC_API int THCState_getCurrentSparseHandleIndex(THCState *state);

THC_API void THCState_setCurrentSparseHandleIndex(THCState *state, int index);

/*
 Behind THCublasCheck. Never returns after a failure.
 */
THC_API void __THCublasCheck(int status, const char *file, int line);

/*
 Behind THCusparseCheck. Never returns after a failure.
 */
THC_API void __THCusparseCheck(int status, const char *file, int line);

/*
 The generators of the program's own THC, made on first use. Without one it fails: see thc-run.
 */
THC_API THCRNGState *THCState_getRngState(THCState *state);

/*
 Waits. The routines are column-major, take device memory, and run on the current stream.
 */
THC_API float THCudaBlas_Sdot(THCState *state, long n, float *x, long incx, float *y, long incy);

THC_API double THCudaBlas_Ddot(THCState *state, long n, double *x, long incx, double *y, long incy);

/*
 y = alpha op(A) x + beta y, where A is m by n.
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
 A += alpha x y', where A is m by n.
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
 C = alpha op(A) op(B) + beta C, where C is m by n.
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
 The three arrays are in device memory.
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
 The handler is called when the heap has grown much, and when memory runs out, for as long as it frees something.
 It may raise.
 */
THC_API void THCSetGCHandler(THCState *state, THCGCHandler handler, void *data);

/*
 Counts device memory from elsewhere towards the next collection.
 */
THC_API void THCHeapUpdate(THCState *state, ptrdiff_t bytes);

THC_API const char *THC_version(void);

/*
 "cuda" or "host".
 */
THC_API const char *THC_backend(void);

/*
 Never raises: 0 when there is none.
 */
THC_API int THCDevice_count(void);

/*
 The CUDA runtime's current device. Creates no context.
 */
THC_API int THCDevice_get(void);

/*
 Never raises: -1 on failure.
 */
THC_API int THCDevice_tryGet(void);

THC_API void THCDevice_set(int device);

/*
 Sets the device. Returns the previous one, or -1 if the thread had no context.
 */
THC_API int THCDevice_exchange(int device);

/*
 Undoes THCDevice_exchange, -1 included. Never raises.
 */
THC_API void THCDevice_restore(int previous);

/*
 Leaves the current device as it was.
 */
THC_API void THCDevice_synchronize(int device);

/*
 Asks the program's own THC or CUDA runtime, as only that knows the layout which the program expects.
 */
THC_API THCDeviceProperties *THCState_getDeviceProperties(THCState *state, int device);

THC_API THCDeviceProperties *THCState_getCurrentDeviceProperties(THCState *state);

/*
 A counted stream on the current device.
 */
THC_API THCStream *THCStream_new(int flags);

THC_API THCStream *THCStream_newWithPriority(int flags, int priority);

/*
 Always a distinct stream. A lower priority is more urgent, and is clamped.
 */
THC_API THCStream *THCStream_newOnDevice(int device, int flags, int priority);

/*
 Someone else's stream, which must live until the last THCStream_free. It is never destroyed here.
 */
THC_API THCStream *THCStream_wrap(cudaStream_t stream, int device);

/*
 Someone else's stream, as a handle that lives for ever and may outlive it. Its freed memory passes to other streams
 as a raw stream's does.
 */
THC_API THCStream *THCStream_fromExternal(cudaStream_t stream, int device);

/*
 Lives for ever.
 */
THC_API THCStream *THCStream_defaultStream(int device);

/*
 The next of 32 non-blocking streams, which live for ever. The priority is clamped to 0 .. -3.
 */
THC_API THCStream *THCStream_fromPool(int priority, int device);

THC_API THCStream *getStreamFromPool(bool isHighPriority, int device);

THC_API void THCStream_retain(THCStream *stream);

/*
 Returns at once. Queued work still runs.
 */
THC_API void THCStream_free(THCStream *stream);

/*
 This thread's stream on a device. Borrowed.
 */
THC_API THCStream *THCStream_current(int device);

/*
 Makes the stream current on its own device. Returns the previous one, which the caller frees.
 */
THC_API THCStream *THCStream_exchange(THCStream *stream);

THC_API cudaStream_t THCStream_stream(THCStream *stream);

THC_API int THCStream_device(THCStream *stream);

THC_API int THCStream_refcount(THCStream *stream);

THC_API int THCStream_priority(THCStream *stream);

THC_API int THCStream_flags(THCStream *stream);

/*
 The greatest priority is the lower number. Either pointer may be NULL.
 */
THC_API void THCStream_priorityRange(int device, int *least, int *greatest);

/*
 Whether all queued work is complete.
 */
THC_API bool THCStream_query(THCStream *stream);

THC_API void THCStream_synchronize(THCStream *stream);

/*
 Later work on `stream` waits for what is now queued on `other`.
 */
THC_API void THCStream_waitStream(THCStream *stream, THCStream *other);

/*
 The stream waits until the callback returns. It runs on another thread, and must not call CUDA or libTHC.
 */
THC_API void THCStream_addCallback(THCStream *stream, THCCallback callback, void *data);

/*
 The same as THCStream_current(-1).
 */
THC_API THCStream *THCState_getStream(THCState *state);

THC_API THCStream *THCState_getStreamOnDevice(THCState *state, int device);

/*
 The stream must be on the current device. It is retained while it is current.
 */
THC_API void THCState_setStream(THCState *state, THCStream *stream);

THC_API void THCState_setStreamOnDevice(THCState *state, int device, THCStream *stream);

/*
 With a NULL state this gives the NULL stream, as in THC.
 */
THC_API cudaStream_t THCState_getCurrentStream(THCState *state);

THC_API cudaStream_t THCState_getCurrentStreamOnDevice(THCState *state, int device);

/*
 Says that some of the program is built with `--default-stream per-thread`, so that threads share no block on stream 0.
 The headers call it for such code.
 */
THC_API void THC_notePerThreadDefaultStream(void);

/*
 Keeps the current stream busy for a number of device clock cycles.
 */
THC_API void THC_sleep(THCState *state, long long cycles);

/*
 `flags` combines THC_EVENT_TIMING, THC_EVENT_BLOCKING_SYNC and THC_EVENT_EXTERNAL.
 */
THC_API THCEvent *THCEvent_new(int flags);

THC_API void THCEvent_retain(THCEvent *event);

THC_API void THCEvent_free(THCEvent *event);

/*
 The first record ties the event to that stream's device.
 */
THC_API void THCEvent_record(THCEvent *event, THCStream *stream);

/*
 The stream, of any device, waits for the event. Does nothing until the event is recorded.
 */
THC_API void THCEvent_block(THCEvent *event, THCStream *stream);

/*
 True until recorded, and again once the recorded work is complete.
 */
THC_API bool THCEvent_query(THCEvent *event);

THC_API void THCEvent_synchronize(THCEvent *event);

/*
 In milliseconds. Both must be timed, recorded on one device, and complete.
 */
THC_API double THCEvent_elapsedTime(THCEvent *start, THCEvent *end);

/*
 -1 until recorded.
 */
THC_API int THCEvent_device(THCEvent *event);

/*
 NULL until recorded.
 */
THC_API cudaEvent_t THCEvent_event(THCEvent *event);

/*
 For the whole process. The hook runs on the calling thread, and must return. NULL removes it.
 */
THC_API void THC_setSyncHook(THCSyncHook hook, void *data);

/*
 From the state's allocator, for the current stream. Asks the GC handler before it gives up.
 */
THC_API cudaError_t THCudaMalloc(THCState *state, void **pointer, size_t bytes);

/*
 The caching allocator counts the current stream as a user of the block. It also takes a pointer from cudaMalloc.
 */
THC_API cudaError_t THCudaFree(THCState *state, void *pointer);

/*
 For the current device. What the state's allocator has cached counts as free, and what its limit forbids does not.
 */
THC_API cudaError_t THCudaMemGetInfo(THCState *state, size_t *freeBytes, size_t *totalBytes);

THC_API
cudaError_t THCudaMemGetInfoCached(THCState *state,
                                   size_t *freeBytes,
                                   size_t *totalBytes,
                                   size_t *largestBlock);

/*
 The default device allocator. THC_ALLOCATOR chooses how it gets its memory.
 */
THC_API THCDeviceAllocator *THCCachingAllocator_get(void);

/*
 The driver allocation around a pointer, for cudaIpcGetMemHandle. `bytes` may be NULL.
 */
THC_API void *THCCachingAllocator_getBaseAllocation(void *pointer, size_t *bytes);

/*
 Once freed, the block around the pointer waits for the stream. NULL and foreign pointers are ignored.
 */
THC_API void THCCachingAllocator_recordStream(void *pointer, THCStream *stream);

/*
 Held around every driver free. Hold it while launching a collective on several devices. Meanwhile, make no request
 that runs out of memory, as that may have to free.
 */
THC_API THCMutex *THCCachingAllocator_getCudaFreeMutex(void);

/*
 Gives the driver the idle memory of every device. Waits for running work.
 */
THC_API void THCCachingAllocator_emptyCache(void);

/*
 Adds to `cachedBytes`, and raises `largestBlock`.
 */
THC_API void THCCachingAllocator_cacheInfo(int device, size_t *cachedBytes, size_t *largestBlock);

/*
 Limits the reserved bytes, and trims the cache to that. 0 means no limit.
 */
THC_API void THCCachingAllocator_setLimit(int device, size_t bytes);

/*
 Grows the cache to `bytes` now, for any stream to use.
 */
THC_API void THCCachingAllocator_reserve(int device, size_t bytes);

/*
 Gives idle memory back until at most `keepBytes` are reserved, and returns how much. May wait for running work.
 */
THC_API size_t THCCachingAllocator_trim(int device, size_t keepBytes);

/*
 From the state's pinned allocator.
 */
THC_API void *THCudaHostAlloc(THCState *state, size_t bytes);

THC_API void THCudaHostFree(THCState *state, void *pointer);

/*
 THCCachingHostAllocator_recordEvent on the current stream.
 */
THC_API void THCudaHostRecord(THCState *state, void *pointer);

/*
 The block around the pointer is not reused until the work now queued on the stream is complete.
 */
THC_API cudaError_t THCCachingHostAllocator_recordEvent(void *pointer, THCStream *stream);

/*
 Gives the driver the idle pinned memory. Waits for running work.
 */
THC_API void THCCachingHostAllocator_emptyCache(void);

/*
 The most idle pinned memory to keep. With 0, the default, that follows the program's recent peak.
 */
THC_API void THCCachingHostAllocator_setIdleLimit(size_t bytes);

THC_API uint64_t THCCachingAllocator_currentMemoryAllocated(int device);

THC_API uint64_t THCCachingAllocator_maxMemoryAllocated(int device);

/*
 What THCMemoryStats calls reserved.
 */
THC_API uint64_t THCCachingAllocator_currentMemoryCached(int device);

THC_API uint64_t THCCachingAllocator_maxMemoryCached(int device);

/*
 How many requests have made their thread wait for the device, because memory was short or outgrown.
 */
THC_API uint64_t THCCachingAllocator_hostWaits(int device);

/*
 Set `structSize` first.
 */
THC_API void THCCachingAllocator_getStats(int device, THCMemoryStats *stats);

/*
 Set `structSize` first.
 */
THC_API void THCCachingHostAllocator_getStats(THCMemoryStats *stats);

THC_API void THCCachingAllocator_resetPeaks(int device);

/*
 Rounds to nearest even.
 */
THC_API THCHalf THC_float2half(float value);

THC_API float THC_half2float(THCHalf value);

/*
 Converts device memory on the current stream.
 */
THC_API void THCFloat2Half(THCState *state, THCHalf *to, float *from, ptrdiff_t count);

/*
 Converts device memory on the current stream.
 */
THC_API void THCHalf2Float(THCState *state, float *to, THCHalf *from, ptrdiff_t count);

/*
 Whether the current device computes with halves: compute capability 5.3 and later.
 */
THC_API int THC_nativeHalfInstructions(THCState *state);

/*
 As in THC, true only for compute capability 6.0.
 */
THC_API int THC_fastHalfInstructions(THCState *state);

THC_API THCAnyStorage *THCStorage_newWithSize(THCState *state, THCScalarType scalarType, ptrdiff_t size);

/*
 `value` points to one element of the storage's type. Waits.
 */
THC_API void THCStorage_set(THCState *state, void *storage, ptrdiff_t index, const void *value);

/*
 `value` points to room for one element of the storage's type. Waits.
 */
THC_API void THCStorage_get(THCState *state, const void *storage, ptrdiff_t index, void *value);

THC_API void *THCStorage_data(THCState *state, const void *storage);

THC_API ptrdiff_t THCStorage_size(THCState *state, const void *storage);

THC_API THCScalarType THCStorage_scalarType(THCState *state, const void *storage);

THC_API int THCStorage_getDevice(THCState *state, const void *storage);

THC_API int THCStorage_refcount(THCState *state, const void *storage);

THC_API char THCStorage_flag(THCState *state, const void *storage);

THC_API THCDeviceAllocator *THCStorage_allocator(THCState *state, const void *storage);

THC_API void *THCStorage_allocatorContext(THCState *state, const void *storage);

/*
 The storage that this one is a view of, or NULL. Borrowed.
 */
THC_API THCAnyStorage *THCStorage_view(THCState *state, const void *storage);

THC_API void THCStorage_resize(THCState *state, void *storage, ptrdiff_t size);

THC_API void THCStorage_resizeBytes(THCState *state, void *storage, ptrdiff_t bytes);

THC_API void THCStorage_retain(THCState *state, void *storage);

THC_API void THCStorage_free(THCState *state, void *storage);

/*
 The functions whose names start so are behind the tensor functions of the 1.x dialect: call those instead.
 */
THC_API
THCAnyTensor *THC1xTensor_new(THCState *state,
                              THCScalarType scalarType,
                              THCAnyStorage *storage,
                              ptrdiff_t offset,
                              THLongStorage *sizes,
                              THLongStorage *strides);

THC_API
void THC1xTensor_setStorage(THCState *state,
                            THCScalarType scalarType,
                            THCAnyTensor *tensor,
                            THCAnyStorage *storage,
                            ptrdiff_t offset,
                            THLongStorage *sizes,
                            THLongStorage *strides);

THC_API
void THC1xTensor_resize(THCState *state,
                        THCScalarType scalarType,
                        THCAnyTensor *tensor,
                        THLongStorage *sizes,
                        THLongStorage *strides);

THC_API void THC1xTensor_resizeAs(THCState *state, THCScalarType scalarType, THCAnyTensor *tensor, THCAnyTensor *model);

THC_API
THCAnyTensor *THC1xTensor_fromDLPack(THCState *state,
                                     THCScalarType scalarType,
                                     THCDLManagedTensorVersioned *managed);

THC_API
void THC1xTensor_narrow(THCState *state,
                        THCScalarType scalarType,
                        THCAnyTensor *tensor,
                        THCAnyTensor *source,
                        int dimension,
                        long first,
                        long size);

THC_API
THCAnyTensor *THC1xTensor_newNarrow(THCState *state,
                                    THCScalarType scalarType,
                                    THCAnyTensor *tensor,
                                    int dimension,
                                    long first,
                                    long size);

THC_API
void THC1xTensor_select(THCState *state,
                        THCScalarType scalarType,
                        THCAnyTensor *tensor,
                        THCAnyTensor *source,
                        int dimension,
                        long index);

THC_API
THCAnyTensor *THC1xTensor_newSelect(THCState *state,
                                    THCScalarType scalarType,
                                    THCAnyTensor *tensor,
                                    int dimension,
                                    long index);

THC_API
void THC1xTensor_unfold(THCState *state,
                        THCScalarType scalarType,
                        THCAnyTensor *tensor,
                        THCAnyTensor *source,
                        int dimension,
                        long size,
                        long step);

THC_API
THCAnyTensor *THC1xTensor_newUnfold(THCState *state,
                                    THCScalarType scalarType,
                                    THCAnyTensor *tensor,
                                    int dimension,
                                    long size,
                                    long step);

THC_API void THC1xTensor_squeeze(THCState *state, THCScalarType scalarType, THCAnyTensor *tensor, THCAnyTensor *source);

THC_API
void THC1xTensor_squeeze1d(THCState *state,
                           THCScalarType scalarType,
                           THCAnyTensor *tensor,
                           THCAnyTensor *source,
                           int dimension);

THC_API
void THC1xTensor_unsqueeze1d(THCState *state,
                             THCScalarType scalarType,
                             THCAnyTensor *tensor,
                             THCAnyTensor *source,
                             int dimension);

THC_API
THCAnyTensor *THC1xTensor_newView(THCState *state,
                                  THCScalarType scalarType,
                                  THCAnyTensor *tensor,
                                  THLongStorage *sizes);

THC_API int THC1xTensor_nDimension(THCState *state, const THCAnyTensor *tensor);

THC_API long THC1xTensor_size(THCState *state, const THCAnyTensor *tensor, int dimension);

THC_API long THC1xTensor_stride(THCState *state, const THCAnyTensor *tensor, int dimension);

/*
 Behind the classic THCTensor_(newView). One size may be -1. As from PyTorch 0.4.0 on, the tensor need not be
 contiguous, as long as no new dimension spans a gap.
 */
THC_API THCAnyTensor *THCTensor_newView(THCState *state, THCAnyTensor *tensor, THLongStorage *sizes);
