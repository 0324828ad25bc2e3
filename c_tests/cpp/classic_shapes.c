#include "classic_shapes.h"

#include <THC/THC.h>

void *classic_new(void) { return THCudaTensor_new(NULL); }
void classic_resize2d(void *tensor, long size0, long size1) { THCudaTensor_resize2d(NULL, tensor, size0, size1); }
