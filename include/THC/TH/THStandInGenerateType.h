/* Includes TH_GENERIC_FILE once, and undefines the type's names. */
#ifdef TH_REAL_IS_HALF
#define TH_CONVERT_REAL_TO_ACCREAL(value) TH_half2float(value)
#define TH_CONVERT_ACCREAL_TO_REAL(value) TH_float2half(value)
#else
#define TH_CONVERT_REAL_TO_ACCREAL(value) (accreal)(value)
#define TH_CONVERT_ACCREAL_TO_REAL(value) (real)(value)
#endif

#ifdef THC_DIALECT_1X
#define scalar_t real
#include TH_GENERIC_FILE
#undef scalar_t
#else
#include TH_GENERIC_FILE
#endif

#undef real
#undef accreal
#undef Real
#undef THInf
#undef TH_CONVERT_REAL_TO_ACCREAL
#undef TH_CONVERT_ACCREAL_TO_REAL
