/* Includes THC_GENERIC_FILE for Char. */
#include "THCTypes.h"
#define real THC_CHAR_TYPE
#define accreal long
#define Real Char
#define CReal CudaChar
#define THC_REAL_IS_CHAR
/* Generic code gets plain pointers: see cpp/CharPointer.hpp. */
#pragma push_macro("THCudaCharStorage_data")
#pragma push_macro("THCudaCharTensor_data")
#undef THCudaCharStorage_data
#undef THCudaCharTensor_data
#include "THCGenerateType.h"
#pragma pop_macro("THCudaCharStorage_data")
#pragma pop_macro("THCudaCharTensor_data")
#undef THC_REAL_IS_CHAR
