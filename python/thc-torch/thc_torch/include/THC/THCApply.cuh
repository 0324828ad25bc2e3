// Often included for what it brought in. Its own templates are not here.
#pragma once

#include <THC/THCAtomics.cuh>
#include <THC/THCDeviceUtils.cuh>
