/* As an extension that was built for PyTorch 0.3: it links nothing, and expects `state` and THC in the process. */
#include <THC/THC.h>

extern THCState *state;

THCState *state_of_extension(void) { return state; }
