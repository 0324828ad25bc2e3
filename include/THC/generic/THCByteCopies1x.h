/* In the 1.x dialect a negative float wraps to a Byte. The exports of these names are cutorch's, which give 0. */

#define THC_WRAPPING_COPIES(Source) \
  static inline void THC1xByteStorage_copyCuda##Source(THCState *state, THCAnyStorage *to, THCAnyStorage *from) { \
    THCStorage_convert(state, to, THC_BYTE, from, THC_SCALAR_TYPE_(Source)); \
  } \
  static inline void THC1xByteTensor_copyCuda##Source(THCState *state, THCAnyTensor *to, THCAnyTensor *from) { \
    THC1xTensor_convert(state, to, THC_BYTE, from, THC_SCALAR_TYPE_(Source)); \
  }
THC_WRAPPING_COPIES(Half)
THC_WRAPPING_COPIES(Float)
THC_WRAPPING_COPIES(Double)
THC_WRAPPING_COPIES(BFloat16)
THC_WRAPPING_COPIES(ComplexFloat)
THC_WRAPPING_COPIES(ComplexDouble)
#undef THC_WRAPPING_COPIES

#define THCudaByteStorage_copyCudaHalf THC1xByteStorage_copyCudaHalf
#define THCudaByteStorage_copyCudaFloat THC1xByteStorage_copyCudaFloat
#define THCudaByteStorage_copyCudaDouble THC1xByteStorage_copyCudaDouble
#define THCudaByteStorage_copyCudaBFloat16 THC1xByteStorage_copyCudaBFloat16
#define THCudaByteStorage_copyCudaComplexFloat THC1xByteStorage_copyCudaComplexFloat
#define THCudaByteStorage_copyCudaComplexDouble THC1xByteStorage_copyCudaComplexDouble
#define THCudaByteTensor_copyCudaHalf THC1xByteTensor_copyCudaHalf
#define THCudaByteTensor_copyCudaFloat THC1xByteTensor_copyCudaFloat
#define THCudaByteTensor_copyCudaDouble THC1xByteTensor_copyCudaDouble
#define THCudaByteTensor_copyCudaBFloat16 THC1xByteTensor_copyCudaBFloat16
#define THCudaByteTensor_copyCudaComplexFloat THC1xByteTensor_copyCudaComplexFloat
#define THCudaByteTensor_copyCudaComplexDouble THC1xByteTensor_copyCudaComplexDouble
