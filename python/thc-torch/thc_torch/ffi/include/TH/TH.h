/* libTHC, and what is forwarded to PyTorch. */
#include <THCForwarded.h>
