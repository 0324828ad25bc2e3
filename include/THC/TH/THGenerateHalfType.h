/* Includes TH_GENERIC_FILE for Half. An installed TH wins. */
#if !defined(THC_NO_TH_HEADERS) && __has_include_next(<TH/THGenerateHalfType.h>)
#pragma GCC system_header
#include_next <TH/THGenerateHalfType.h>
#else
#define TH_STAND_IN_TYPES TH_STAND_IN_HALF
#include "THStandInGenerate.h"
#endif
