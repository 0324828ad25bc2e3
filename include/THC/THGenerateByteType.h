/* Includes TH_GENERIC_FILE for Byte. An installed TH wins. */
#if !defined(THC_NO_TH_HEADERS) && __has_include_next(<THGenerateByteType.h>)
#pragma GCC system_header
#include_next <THGenerateByteType.h>
#else
#define TH_STAND_IN_TYPES TH_STAND_IN_BYTE
#include "TH/THStandInGenerate.h"
#endif
