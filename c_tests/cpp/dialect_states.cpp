// What a state and a failure are in the 1.x dialect.
#include "support.hpp"

TEST(a_state_has_both_caches_and_shares_the_current_stream) {
  THCState *first = THCState_alloc(), *second = THCState_alloc();
  THCudaInit(first), THCudaInit(second);
  for (THCState *state : {first, THCState_getDefault()}) {
    CHECK(THCState_getDeviceAllocator(state) == THCCachingAllocator_get());
    CHECK(THCState_getCudaHostAllocator(state) == getTHCCachingHostAllocator());
  }
  THCState_setStream(first, THCStream_new());
  CHECK(THCState_getCurrentStream(second) != nullptr);
  THCState_free(first), THCState_free(second);
}

TEST(a_failure_with_no_handler_is_thrown) {
  CHECK_THROWS_A(c10::OutOfMemoryError, THCudaMalloc(nullptr, size_t(1) << 52));
  CHECK_THROWS(THC_ERROR_ARGUMENT, "invalid argument 3: no good", THArgCheck(false, 3, "no good"));
  CHECK_THROWS(THC_ERROR_STATE, "no good", THError("no good"));
  CHECK_THROWS(THC_ERROR_OUT_OF_MEMORY, "cuda runtime error (2)", THCudaCheck(cudaErrorMemoryAllocation));
  CHECK_EQUAL(THC_lastError(), THC_OK);
}

TEST(a_handler_comes_before_the_exception) {
  int calls = 0;
  THC_setErrorHandler([](const char *, void *count) { ++*static_cast<int *>(count); }, &calls);
  CHECK(THCudaMalloc(nullptr, size_t(1) << 52) == nullptr && calls == 1);
}

TEST(a_negative_float_wraps_to_a_byte) {
  thc::Storage<float> floats(1, -1.5f);
  thc::Storage<unsigned char> bytes(1, 0);
  THCudaByteStorage_copyCudaFloat(nullptr, bytes.handle(), floats.handle());
  CHECK_EQUAL(bytes.get(0), 255);
  THCAnyTensor *from = THCudaTensor_newWithStorage1d(nullptr, floats.handle(), 0, 1, 1);
  THCAnyTensor *to = THCudaByteTensor_newWithStorage1d(nullptr, bytes.handle(), 0, 1, 1);
  floats.fill(-2);
  THCudaByteTensor_copyCudaFloat(nullptr, to, from);
  CHECK_EQUAL(bytes.get(0), 254);
  THCudaTensor_free(nullptr, from), THCudaByteTensor_free(nullptr, to);
}
