/* The host side: Torch7's TH where it is on the include path, and otherwise a small stand-in. */
#ifndef THC_HOST_INC
#define THC_HOST_INC

#include "THCTypes.h"

#if defined(TH_GENERAL_INC) || \
    (!defined(THC_NO_TH_HEADERS) && (THC_HAS_HEADER(<THGeneral.h>) || THC_HAS_HEADER(<TH/THGeneral.h>)))
#define THC_HAS_TH_HEADERS 1
#if THC_HAS_HEADER(<THGeneral.h>)
#include <THTensor.h>
#else
#include <TH/THTensor.h>
#endif
#else
#include "TH/THStandInApply.h"
#include "TH/THStandInGeneral.h"
#endif

#define THC_GENERIC_FILE "generic/THStandIn.h"
#ifdef THC_HAS_TH_HEADERS
#include "THCGenerateNewerTypes.h"
#else
#include "THCGenerateEveryType.h"
#endif

#endif
