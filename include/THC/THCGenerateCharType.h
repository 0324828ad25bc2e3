/* Includes THC_GENERIC_FILE for Char. */
#include "THCTypes.h"
#define real THC_CHAR_TYPE
#define accreal long
#define Real Char
#define CReal CudaChar
#define THC_REAL_IS_CHAR
#include "THCGenerateType.h"
#undef THC_REAL_IS_CHAR
