/* Includes TH_GENERIC_FILE for Float. An installed TH wins. */
#if !defined(THC_NO_TH_HEADERS) && __has_include_next(<TH/THGenerateFloatType.h>)
#pragma GCC system_header
#include_next <TH/THGenerateFloatType.h>
#else
#define TH_STAND_IN_TYPES TH_STAND_IN_FLOAT
#include "THStandInGenerate.h"
#endif
