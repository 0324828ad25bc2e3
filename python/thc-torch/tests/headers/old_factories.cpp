// PyTorch 0.4's order of arguments, beside today's.
#include <ATen/ATen.h>

#include "check.h"

int main() {
  EXPECT(at::zeros(at::CPU(at::kLong), {2, 3}).equal(at::zeros({2, 3}, at::kLong)));
  EXPECT(at::ones(at::zeros({}, at::kFloat).type(), {2}).equal(at::ones(2)));
}
