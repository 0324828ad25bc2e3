/* Tells the library how this code was built, before any other constructor can call it. */
#include "THCGeneral.h"

#if !defined(THC_ANNOUNCE_INC) && !defined(__CUDA_ARCH__)
#define THC_ANNOUNCE_INC

/* Weak, as code that uses only inline helpers links no libTHC. */
#pragma weak THC_noteCode
#pragma weak THC_note1xCode
#pragma weak THC_notePerThreadDefaultStream

__attribute__((constructor(101))) static void THC_announce(void) {
  void (*noteCode)(bool) = THC_noteCode;
  if (!noteCode) return;
#ifdef THC_HAS_CUDA_HEADERS
  noteCode(true);
#else
  noteCode(false);
#endif
#if defined(THC_DIALECT_1X) && defined(__cplusplus)
  THC_note1xCode(thc::detail::throwFailure);
#elif defined(THC_DIALECT_1X)
  THC_note1xCode(NULL);
#endif
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  THC_notePerThreadDefaultStream();
#endif
}

#endif
