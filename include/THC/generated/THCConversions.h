/* Written by cbindgen from src/ffi. Change that, and run `make headers`. */

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCStorage_(copyByte)(THCState *state, THCStorage *target, THByteStorage *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCStorage_(copyCudaByte)(THCState *state, THCStorage *target, THCudaByteStorage *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THStorage_(copyCudaByte)(THCState *state, THStorage *target, THCudaByteStorage *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCTensor_(copyByte)(THCState *state, THCTensor *target, THByteTensor *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCTensor_(copyCudaByte)(THCState *state, THCTensor *target, THCudaByteTensor *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THTensor_(copyCudaByte)(THCState *state, THTensor *target, THCudaByteTensor *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCStorage_(copyChar)(THCState *state, THCStorage *target, THCharStorage *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCStorage_(copyCudaChar)(THCState *state, THCStorage *target, THCudaCharStorage *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THStorage_(copyCudaChar)(THCState *state, THStorage *target, THCudaCharStorage *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCTensor_(copyChar)(THCState *state, THCTensor *target, THCharTensor *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCTensor_(copyCudaChar)(THCState *state, THCTensor *target, THCudaCharTensor *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THTensor_(copyCudaChar)(THCState *state, THTensor *target, THCudaCharTensor *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCStorage_(copyShort)(THCState *state, THCStorage *target, THShortStorage *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCStorage_(copyCudaShort)(THCState *state, THCStorage *target, THCudaShortStorage *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THStorage_(copyCudaShort)(THCState *state, THStorage *target, THCudaShortStorage *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCTensor_(copyShort)(THCState *state, THCTensor *target, THShortTensor *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCTensor_(copyCudaShort)(THCState *state, THCTensor *target, THCudaShortTensor *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THTensor_(copyCudaShort)(THCState *state, THTensor *target, THCudaShortTensor *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCStorage_(copyInt)(THCState *state, THCStorage *target, THIntStorage *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCStorage_(copyCudaInt)(THCState *state, THCStorage *target, THCudaIntStorage *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THStorage_(copyCudaInt)(THCState *state, THStorage *target, THCudaIntStorage *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCTensor_(copyInt)(THCState *state, THCTensor *target, THIntTensor *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCTensor_(copyCudaInt)(THCState *state, THCTensor *target, THCudaIntTensor *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THTensor_(copyCudaInt)(THCState *state, THTensor *target, THCudaIntTensor *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCStorage_(copyLong)(THCState *state, THCStorage *target, THLongStorage *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCStorage_(copyCudaLong)(THCState *state, THCStorage *target, THCudaLongStorage *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THStorage_(copyCudaLong)(THCState *state, THStorage *target, THCudaLongStorage *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCTensor_(copyLong)(THCState *state, THCTensor *target, THLongTensor *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCTensor_(copyCudaLong)(THCState *state, THCTensor *target, THCudaLongTensor *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THTensor_(copyCudaLong)(THCState *state, THTensor *target, THCudaLongTensor *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCStorage_(copyFloat)(THCState *state, THCStorage *target, THFloatStorage *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCStorage_(copyCudaFloat)(THCState *state, THCStorage *target, THCudaStorage *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THStorage_(copyCudaFloat)(THCState *state, THStorage *target, THCudaStorage *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCTensor_(copyFloat)(THCState *state, THCTensor *target, THFloatTensor *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCTensor_(copyCudaFloat)(THCState *state, THCTensor *target, THCudaTensor *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THTensor_(copyCudaFloat)(THCState *state, THTensor *target, THCudaTensor *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCStorage_(copyDouble)(THCState *state, THCStorage *target, THDoubleStorage *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCStorage_(copyCudaDouble)(THCState *state, THCStorage *target, THCudaDoubleStorage *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THStorage_(copyCudaDouble)(THCState *state, THStorage *target, THCudaDoubleStorage *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCTensor_(copyDouble)(THCState *state, THCTensor *target, THDoubleTensor *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCTensor_(copyCudaDouble)(THCState *state, THCTensor *target, THCudaDoubleTensor *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THTensor_(copyCudaDouble)(THCState *state, THTensor *target, THCudaDoubleTensor *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCStorage_(copyHalf)(THCState *state, THCStorage *target, THHalfStorage *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCStorage_(copyCudaHalf)(THCState *state, THCStorage *target, THCudaHalfStorage *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THStorage_(copyCudaHalf)(THCState *state, THStorage *target, THCudaHalfStorage *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCTensor_(copyHalf)(THCState *state, THCTensor *target, THHalfTensor *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCTensor_(copyCudaHalf)(THCState *state, THCTensor *target, THCudaHalfTensor *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THTensor_(copyCudaHalf)(THCState *state, THTensor *target, THCudaHalfTensor *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCStorage_(copyBool)(THCState *state, THCStorage *target, THBoolStorage *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCStorage_(copyCudaBool)(THCState *state, THCStorage *target, THCudaBoolStorage *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THStorage_(copyCudaBool)(THCState *state, THStorage *target, THCudaBoolStorage *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCTensor_(copyBool)(THCState *state, THCTensor *target, THBoolTensor *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCTensor_(copyCudaBool)(THCState *state, THCTensor *target, THCudaBoolTensor *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THTensor_(copyCudaBool)(THCState *state, THTensor *target, THCudaBoolTensor *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCStorage_(copyBFloat16)(THCState *state, THCStorage *target, THBFloat16Storage *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCStorage_(copyCudaBFloat16)(THCState *state, THCStorage *target, THCudaBFloat16Storage *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THStorage_(copyCudaBFloat16)(THCState *state, THStorage *target, THCudaBFloat16Storage *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCTensor_(copyBFloat16)(THCState *state, THCTensor *target, THBFloat16Tensor *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCTensor_(copyCudaBFloat16)(THCState *state, THCTensor *target, THCudaBFloat16Tensor *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THTensor_(copyCudaBFloat16)(THCState *state, THTensor *target, THCudaBFloat16Tensor *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCStorage_(copyComplexFloat)(THCState *state, THCStorage *target, THComplexFloatStorage *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCStorage_(copyCudaComplexFloat)(THCState *state, THCStorage *target, THCudaComplexFloatStorage *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THStorage_(copyCudaComplexFloat)(THCState *state, THStorage *target, THCudaComplexFloatStorage *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCTensor_(copyComplexFloat)(THCState *state, THCTensor *target, THComplexFloatTensor *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCTensor_(copyCudaComplexFloat)(THCState *state, THCTensor *target, THCudaComplexFloatTensor *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THTensor_(copyCudaComplexFloat)(THCState *state, THTensor *target, THCudaComplexFloatTensor *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCStorage_(copyComplexDouble)(THCState *state, THCStorage *target, THComplexDoubleStorage *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API
void THCStorage_(copyCudaComplexDouble)(THCState *state,
                                        THCStorage *target,
                                        THCudaComplexDoubleStorage *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THStorage_(copyCudaComplexDouble)(THCState *state, THStorage *target, THCudaComplexDoubleStorage *source);

/*
 From the host, converting. Waits for the current stream.
 */
THC_API void THCTensor_(copyComplexDouble)(THCState *state, THCTensor *target, THComplexDoubleTensor *source);

/*
 On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
 */
THC_API void THCTensor_(copyCudaComplexDouble)(THCState *state, THCTensor *target, THCudaComplexDoubleTensor *source);

/*
 To the host, converting. Waits for the current stream.
 */
THC_API void THTensor_(copyCudaComplexDouble)(THCState *state, THTensor *target, THCudaComplexDoubleTensor *source);
