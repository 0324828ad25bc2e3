/* What the THGenerate headers share: includes TH_GENERIC_FILE once for each type in TH_STAND_IN_TYPES. */
#ifndef TH_GENERIC_FILE
#error "Define TH_GENERIC_FILE before including a THGenerate header"
#endif

#include "../THCHost.h"

#define TH_STAND_IN_BYTE 1
#define TH_STAND_IN_CHAR 2
#define TH_STAND_IN_SHORT 4
#define TH_STAND_IN_INT 8
#define TH_STAND_IN_LONG 16
#define TH_STAND_IN_HALF 32
#define TH_STAND_IN_FLOAT 64
#define TH_STAND_IN_DOUBLE 128
#define TH_STAND_IN_INTEGERS 31

#if TH_STAND_IN_TYPES & TH_STAND_IN_BYTE
#define real unsigned char
#define accreal long
#define Real Byte
#define THInf UCHAR_MAX
#define TH_REAL_IS_BYTE
#include "THStandInGenerateType.h"
#undef TH_REAL_IS_BYTE
#endif

#if TH_STAND_IN_TYPES & TH_STAND_IN_CHAR
#define real THC_CHAR_TYPE
#define accreal long
#define Real Char
#define THInf SCHAR_MAX
#define TH_REAL_IS_CHAR
#include "THStandInGenerateType.h"
#undef TH_REAL_IS_CHAR
#endif

#if TH_STAND_IN_TYPES & TH_STAND_IN_SHORT
#define real short
#define accreal long
#define Real Short
#define THInf SHRT_MAX
#define TH_REAL_IS_SHORT
#include "THStandInGenerateType.h"
#undef TH_REAL_IS_SHORT
#endif

#if TH_STAND_IN_TYPES & TH_STAND_IN_INT
#define real int
#define accreal long
#define Real Int
#define THInf INT_MAX
#define TH_REAL_IS_INT
#include "THStandInGenerateType.h"
#undef TH_REAL_IS_INT
#endif

#if TH_STAND_IN_TYPES & TH_STAND_IN_LONG
#define real long
#define accreal long
#define Real Long
#define THInf LONG_MAX
#define TH_REAL_IS_LONG
#include "THStandInGenerateType.h"
#undef TH_REAL_IS_LONG
#endif

#if TH_STAND_IN_TYPES & TH_STAND_IN_HALF
#define real THHalf
#define accreal float
#define Real Half
#define THInf TH_float2half(INFINITY)
#define TH_REAL_IS_HALF
#include "THStandInGenerateType.h"
#undef TH_REAL_IS_HALF
#endif

#if TH_STAND_IN_TYPES & TH_STAND_IN_FLOAT
#define real float
#define accreal double
#define Real Float
#define THInf FLT_MAX
#define TH_REAL_IS_FLOAT
#include "THStandInGenerateType.h"
#undef TH_REAL_IS_FLOAT
#endif

#if TH_STAND_IN_TYPES & TH_STAND_IN_DOUBLE
#define real double
#define accreal double
#define Real Double
#define THInf DBL_MAX
#define TH_REAL_IS_DOUBLE
#include "THStandInGenerateType.h"
#undef TH_REAL_IS_DOUBLE
#endif

#undef TH_STAND_IN_TYPES
#undef TH_GENERIC_FILE
