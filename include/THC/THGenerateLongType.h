/* Includes TH_GENERIC_FILE for Long. An installed TH wins. */
#if !defined(THC_NO_TH_HEADERS) && __has_include_next(<THGenerateLongType.h>)
#pragma GCC system_header
#include_next <THGenerateLongType.h>
#else
#define TH_STAND_IN_TYPES TH_STAND_IN_LONG
#include "TH/THStandInGenerate.h"
#endif
