/* Includes TH_GENERIC_FILE for Long. An installed TH wins. */
#if !defined(THC_NO_TH_HEADERS) && __has_include_next(<TH/THGenerateLongType.h>)
#pragma GCC system_header
#include_next <TH/THGenerateLongType.h>
#else
#define TH_STAND_IN_TYPES TH_STAND_IN_LONG
#include "THStandInGenerate.h"
#endif
