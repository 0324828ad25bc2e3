// A file with no THC include, which gets TH/THRemovedATen.h from the command line.
#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include "check.h"

static size_t dispatchedSize(const at::Tensor &tensor) {
  AT_CHECK(tensor.dim() == 1, "got ", tensor.dim(), " dimensions");
  return AT_DISPATCH_FLOATING_TYPES(tensor.type(), "size", [&] { return sizeof(scalar_t); });
}

int main() {
  EXPECT(dispatchedSize(at::empty({1}, at::kFloat)) == 4);
  EXPECT(dispatchedSize(at::empty({1}, at::kDouble)) == 8);
  EXPECT_ERROR(dispatchedSize(at::empty({1}, at::kInt)), "not implemented for 'Int'");
  EXPECT_ERROR(dispatchedSize(at::empty({1, 1})), "got 2 dimensions");
}
