/* Includes TH_GENERIC_FILE for every type but Half. An installed TH wins. */
#if !defined(THC_NO_TH_HEADERS) && __has_include_next(<THGenerateAllTypes.h>)
#pragma GCC system_header
#include_next <THGenerateAllTypes.h>
#else
#define TH_STAND_IN_TYPES (TH_STAND_IN_INTEGERS | TH_STAND_IN_FLOAT | TH_STAND_IN_DOUBLE)
#include "TH/THStandInGenerate.h"
#endif
