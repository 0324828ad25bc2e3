// Char is signed whatever plain char is, and its pointers take the spellings of cutorch and of PyTorch 0.3.
#include <type_traits>

#include "check.h"

#define THC_GENERIC_FILE "generic/plain_pointer.h"
#include "THCGenerateAllTypes.h"

TEST(a_negative_char_reads_as_it_converts) {
  THCudaCharStorage *chars = THCudaCharStorage_newWithSize1(nullptr, -3);
  THCudaIntStorage *ints = THCudaIntStorage_newWithSize(nullptr, 1);
  THCudaIntStorage_copyCudaChar(nullptr, ints, chars);
  CHECK_EQUAL(THCudaCharStorage_get(nullptr, chars, 0), -3);
  CHECK_EQUAL(THCudaIntStorage_get(nullptr, ints, 0), -3);
  THCudaCharStorage_free(nullptr, chars), THCudaIntStorage_free(nullptr, ints);
}

TEST(a_pointer_to_chars_is_a_plain_pointer) {
  THCudaCharTensor *tensor = THCudaCharTensor_newWithSize1d(nullptr, 4);
  auto *deduced = THCudaCharTensor_data(nullptr, tensor);
  CHECK(deduced == tensor->storage->data);
  CHECK(reinterpret_cast<void *>(THCudaCharStorage_data(nullptr, tensor->storage)) == deduced);
  THCudaCharTensor_free(nullptr, tensor);
}
