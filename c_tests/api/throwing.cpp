// C++ exceptions from callers' code pass through the library and leave it whole.
#include <stdexcept>
#include <string>

#include "child.h"
#include "ints.h"

namespace {

void throw_message(const char *message, void *) { throw std::runtime_error(message); }
void throw_argument(int argument, const char *, void *) { throw std::runtime_error(std::to_string(argument)); }
void throw_from_collector(void *) { throw std::runtime_error("collector"); }

template <typename Body>
bool throws(const char *start, Body body) {
  try {
    body();
  } catch (const std::runtime_error &error) {
    return std::string(error.what()).find(start) == 0;
  }
  return false;
}

void check_library_is_whole(THCudaIntStorage *storage) {
  CHECK(storage->size == 64 && storage->refcount == 1 && THCudaIntStorage_get(nullptr, storage, 63) == 5);
  THCudaIntStorage_free(nullptr, storage);
  run_in_thread([] { THCudaIntStorage_free(nullptr, new_ints(MiB, 1)); });
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

const ptrdiff_t TOO_MANY = ptrdiff_t(1) << 50;

}  // namespace

TEST(an_error_handler_may_throw) {
  THCudaIntStorage *storage = new_ints(64, 5);
  THC_setErrorHandler(throw_message, nullptr);
  for (int round = 0; round < 20; round++) {
    CHECK(throws("index out of bounds", [&] { THCudaIntStorage_get(nullptr, storage, 64); }));
    CHECK(throws("cuda runtime", [&] { THCudaIntTensor_newWithStorage1d(nullptr, storage, 0, TOO_MANY, 1); }));
    CHECK(throws("invalid argument", [&] { THCudaIntTensor_checkGPU(nullptr, 1, storage); }));
    CHECK(throws("", [] { THCudaHostAllocator.malloc(nullptr, -1); }));
    CHECK(throws("own", [] { THError("own"); }));
    CHECK(throws("cuda runtime error (1)", [] { THCudaCheck(cudaErrorInvalidValue); }));
  }
  THC_setArgErrorHandler(throw_argument, nullptr);
  CHECK(throws("2", [&] { THCudaIntStorage_set(nullptr, storage, -1, 0); }));
  check_library_is_whole(storage);
}

TEST(an_allocator_may_throw) {
  THCDeviceAllocator allocator = *THCCachingAllocator_get();
  THCudaIntStorage *storage = THCudaIntStorage_newWithAllocator(nullptr, 64, &allocator, allocator.state);
  THCudaIntStorage_fill(nullptr, storage, 5);
  allocator.realloc = nullptr;
  allocator.malloc = [](void *, void **, size_t, cudaStream_t) -> cudaError_t { throw std::runtime_error("mine"); };
  CHECK(throws("mine", [&] { THCudaIntStorage_newWithAllocator(nullptr, 1, &allocator, nullptr); }));
  CHECK(throws("mine", [&] { THCudaIntTensor_newWithStorage1d(nullptr, storage, 0, 1000, 1); }));
  check_library_is_whole(storage);
}

TEST(the_gc_handler_may_throw) {
  THCudaIntStorage *storage = new_ints(64, 5);
  THCSetGCHandler(nullptr, throw_from_collector, nullptr);
  CHECK(throws("collector", [&] { THCudaIntStorage_resize(nullptr, storage, TOO_MANY); }));
  CHECK(throws("collector", [] {
    void *pointer;
    THCudaMalloc(nullptr, &pointer, TOO_MANY);
  }));
  check_library_is_whole(storage);
}
