/* Includes TH_GENERIC_FILE for the five integer types. An installed TH wins. */
#if !defined(THC_NO_TH_HEADERS) && __has_include_next(<THGenerateIntTypes.h>)
#pragma GCC system_header
#include_next <THGenerateIntTypes.h>
#else
#define TH_STAND_IN_TYPES TH_STAND_IN_INTEGERS
#include "TH/THStandInGenerate.h"
#endif
