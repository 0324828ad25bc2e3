/* Includes TH_GENERIC_FILE for Float. An installed TH wins. */
#if !defined(THC_NO_TH_HEADERS) && __has_include_next(<THGenerateFloatType.h>)
#pragma GCC system_header
#include_next <THGenerateFloatType.h>
#else
#define TH_STAND_IN_TYPES TH_STAND_IN_FLOAT
#include "TH/THStandInGenerate.h"
#endif
