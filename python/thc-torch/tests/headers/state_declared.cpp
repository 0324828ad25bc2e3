// An extension that expects PyTorch to define `state`.
#include <THC/THCState.h>

#include "check.h"

extern THCState *state;

int main() { EXPECT(state == &thc_torch::the_state); }
