/* Includes TH_GENERIC_FILE for Float and Double. An installed TH wins. */
#if !defined(THC_NO_TH_HEADERS) && __has_include_next(<TH/THGenerateFloatTypes.h>)
#pragma GCC system_header
#include_next <TH/THGenerateFloatTypes.h>
#else
#define TH_STAND_IN_TYPES (TH_STAND_IN_FLOAT | TH_STAND_IN_DOUBLE)
#include "THStandInGenerate.h"
#endif
