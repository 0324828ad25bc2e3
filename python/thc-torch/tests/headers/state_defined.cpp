// An extension that defines `state` itself, as it is loaded. run.sh hides the GPU: loading must not need one.
#include <THC/THC.h>

#include "check.h"

THCState *state = at::globalContext().lazyInitCUDA();

int main() {
  EXPECT(state != nullptr);
  EXPECT(state == at::globalContext().getTHCState());
  at::globalContext().lazyInitCUDA();  // Also used as a statement.
}
