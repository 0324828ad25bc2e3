// C++ for PyTorch 0.4.0 spells Char as int8_t.
#define THC_CHAR_TYPE int8_t
#include "check.h"

TEST(char_data_is_int8_where_the_code_asks_for_that) {
  THCudaCharTensor *tensor = THCudaCharTensor_newWithSize1d(nullptr, 4);
  int8_t *data = THCudaCharTensor_data(nullptr, tensor);
  CHECK(data == THCudaCharStorage_data(nullptr, tensor->storage));
  THCudaCharTensor_free(nullptr, tensor);
}
