/* Includes TH_GENERIC_FILE for Char. An installed TH wins. */
#if !defined(THC_NO_TH_HEADERS) && __has_include_next(<THGenerateCharType.h>)
#pragma GCC system_header
#include_next <THGenerateCharType.h>
#else
#define TH_STAND_IN_TYPES TH_STAND_IN_CHAR
#include "TH/THStandInGenerate.h"
#endif
