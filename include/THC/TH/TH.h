/* An installed TH wins over the stand-in, wherever it is on the include path. */
#pragma GCC system_header
#if !defined(THC_NO_TH_HEADERS) && defined(__has_include_next) && __has_include_next(<TH/TH.h>)
#include_next <TH/TH.h>
#else
#include "../THCHost.h"
#endif
