/* A name that existing code includes. Of its functions, those for halves and for inverses do not exist. */
#include "THCGeneral.h"
