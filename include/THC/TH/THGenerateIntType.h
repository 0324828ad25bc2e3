/* Includes TH_GENERIC_FILE for Int. An installed TH wins. */
#if !defined(THC_NO_TH_HEADERS) && __has_include_next(<TH/THGenerateIntType.h>)
#pragma GCC system_header
#include_next <TH/THGenerateIntType.h>
#else
#define TH_STAND_IN_TYPES TH_STAND_IN_INT
#include "THStandInGenerate.h"
#endif
