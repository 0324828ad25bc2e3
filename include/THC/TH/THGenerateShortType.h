/* Includes TH_GENERIC_FILE for Short. An installed TH wins. */
#if !defined(THC_NO_TH_HEADERS) && __has_include_next(<TH/THGenerateShortType.h>)
#pragma GCC system_header
#include_next <TH/THGenerateShortType.h>
#else
#define TH_STAND_IN_TYPES TH_STAND_IN_SHORT
#include "THStandInGenerate.h"
#endif
