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

TEST(a_pointer_to_chars_has_either_type) {
  THCudaCharTensor *tensor = THCudaCharTensor_newWithSize1d(nullptr, 4);
  char *of_cutorch = THCudaCharTensor_data(nullptr, tensor);
  const int8_t *of_pytorch = THCudaCharStorage_data(nullptr, tensor->storage);
  void *untyped = THCudaCharTensor_data(nullptr, tensor);
  CHECK(untyped == tensor->storage->data && untyped == of_cutorch && untyped == of_pytorch);
  CHECK((float *)THCudaCharTensor_data(nullptr, tensor) == untyped);
  CHECK(THCudaCharTensor_data(nullptr, tensor) != nullptr);
  CHECK(THCudaCharTensor_data(nullptr, tensor) + 2 == &THCudaCharTensor_data(nullptr, tensor)[2]);
  THCudaCharTensor_free(nullptr, tensor);
}
