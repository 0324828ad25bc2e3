// at::Type is gone. Code included this for Tensor::type().
#pragma once

#include <ATen/core/DeprecatedTypeProperties.h>
#include <ATen/core/Tensor.h>
