// Often included and not used. What it declared is not here.
#pragma once

#include <THC/THC.h>
