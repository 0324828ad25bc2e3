// A name that code of the 1.x years includes.
#pragma once

#include <c10/core/DeviceGuard.h>
