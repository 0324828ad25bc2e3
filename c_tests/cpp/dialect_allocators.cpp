// The 1.x dialect's at::Allocator and at::DataPtr, without THC::aten.
#include <csetjmp>

#include "support.hpp"

using thc::Storage;
using Ints = std::vector<int>;

static int deleted;

// The context is not the data, as with most wrappers.
static at::DataPtr counted(at::DataPtr inner) {
  const auto destroy = [](void *context) {
    deleted++;
    delete static_cast<at::DataPtr *>(context);
  };
  at::DataPtr *context = new at::DataPtr(std::move(inner));
  return at::DataPtr(context->get(), context, destroy, context->device());
}

struct CountingAllocator : at::Allocator {
  enum Answer { MEMORY, EXCEPTION, NOTHING, UNUSABLE_MEMORY };

  at::DataPtr allocate(size_t bytes) const override {
    // No block fits at the end of the address space.
    void *const unusable = reinterpret_cast<void *>(UINTPTR_MAX - 3);
    if (answer == EXCEPTION) throw std::bad_alloc();
    made++;
    if (answer == MEMORY) return counted(THCCachingAllocator_get()->allocate(bytes));
    return counted(at::DataPtr(answer == NOTHING ? nullptr : unusable, at::kCUDA));
  }

  Answer answer = MEMORY;
  mutable int made = 0;
};

static Storage<int> allocated(ptrdiff_t size, at::Allocator *allocator) {
  return Storage<int>::adopt(THCudaIntStorage_newWithAllocator(nullptr, size, allocator));
}

static Storage<int> adopted(at::DataPtr &&data, ptrdiff_t size, at::Allocator *allocator) {
  return Storage<int>::adopt(THCudaIntStorage_newWithDataAndAllocator(nullptr, std::move(data), size, allocator));
}

TEST(each_block_is_deleted_once_through_every_resize) {
  CountingAllocator allocator;
  {
    Storage<int> storage = allocated(2, &allocator);
    storage.fill(7);
    storage.resize(1000);
    CHECK(allocator.made == 2 && deleted == 1 && storage.get(1) == 7);
    storage.resize(1);
    CHECK(storage.toVector() == Ints{7});
    storage.resize(0);
    CHECK(allocator.made == 3 && deleted == 3 && storage.data() == nullptr);
    storage.resize(5);
    Storage<int> empty = allocated(0, &allocator), neverUsed = allocated(0, &allocator);
    empty.resize(1);
  }
  CHECK(allocator.made == 5 && deleted == 5);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

TEST(the_old_block_is_not_deleted_under_its_copy) {
  static thc::Stream *stream;
  thc::Stream own;
  stream = &own;
  thc::StreamGuard guard(own);
  Storage<int> memory{1, 2};
  const auto lateDelete = [](void *) { deleted += stream->query() ? 1 : 100; };
  Storage<int> storage = adopted({memory.data(), &memory, lateDelete, at::kCUDA}, 2, THCCachingAllocator_get());
  gate_open_after(gate_close(own.handle()), 100);
  storage.resize(3);
  CHECK(deleted == 1 && storage.get(1) == 2);
}

TEST(an_allocator_that_fails_changes_and_leaks_nothing) {
  CountingAllocator allocator;
  Storage<int> storage = allocated(2, &allocator);
  storage.fill(7);
  allocator.answer = CountingAllocator::EXCEPTION;
  int caught = 0;
  for (int step = 0; step < 2; step++) {
    try {
      step == 0 ? storage.resize(9) : void(allocated(9, &allocator));
    } catch (const std::bad_alloc &) {
      caught++;
    }
  }
  CHECK(caught == 2 && THC_setErrorMode(THC_ERRORS_RAISE) == THC_ERRORS_RAISE);
  allocator.answer = CountingAllocator::NOTHING;
  CHECK_THROWS(THC_ERROR_OUT_OF_MEMORY, "cuda runtime error (2)", storage.resize(9));
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, "cuda runtime error (2)", CHECK(!allocated(9, &allocator).handle()));
  allocator.answer = CountingAllocator::UNUSABLE_MEMORY;
  CHECK_THROWS(THC_ERROR_DRIVER, "cuda runtime error (17)", storage.resize(9));
  CHECK_FAILS(THC_ERROR_DRIVER, "cuda runtime error (17)", CHECK(!allocated(9, &allocator).handle()));
  CHECK_FAILS(THC_ERROR_ARGUMENT, "invalid size", allocated(-1, &allocator));
  CHECK(storage.toVector() == (Ints{7, 7}) && allocator.made == 5 && deleted == 4);
}

TEST(a_handler_that_jumps_loses_nothing) {
  static std::jmp_buf landing;
  static CountingAllocator allocator;
  static at::DataPtr data;
  data = allocator.allocate(16);
  THC_setErrorHandler([](const char *, void *) { std::longjmp(landing, 1); }, nullptr);
  if (setjmp(landing) == 0) {
    THCudaStorage_newWithDataAndAllocator(nullptr, std::move(data), -1, nullptr);
    CHECK(false);
  }
  CHECK(data && deleted == 0);
  data.clear();
  for (auto answer : {CountingAllocator::NOTHING, CountingAllocator::UNUSABLE_MEMORY}) {
    allocator.answer = answer;
    [] {
      if (setjmp(landing) != 0) return;
      THCudaStorage_newWithAllocator(nullptr, 4, &allocator);
      CHECK(false);
    }();
  }
  CHECK(allocator.made == 3 && deleted == 3);
}

TEST(data_is_resizable_only_with_an_allocator) {
  CountingAllocator counting;
  for (at::Allocator *source : {static_cast<at::Allocator *>(&counting), THCCachingAllocator_get()}) {
    at::DataPtr data = source->allocate(8);
    const void *address = data.get();
    Storage<int> fixed = adopted(std::move(data), 2, nullptr), growing = adopted(source->allocate(8), 2, source);
    CHECK(fixed.data() == address && data == nullptr);
    CHECK_THROWS(THC_ERROR_STATE, "Trying to resize storage that is not resizable", fixed.resize(3));
    growing.fill(4);
    growing.resize(4000);
    CHECK_EQUAL(growing.get(1), 4);
  }
  CHECK(counting.made == 3 && deleted == 3 && device_stats(0).allocated == 0);
}

TEST(storages_over_one_address_each_keep_their_own_owner) {
  at::DataPtr data = counted(THCCachingAllocator_get()->allocate(8));
  Storage<int> borrower = adopted(at::DataPtr(data.get(), data.device()), 2, nullptr);
  Storage<int> owner = adopted(std::move(data), 2, nullptr);
  Storage<int> empty = adopted(counted(at::DataPtr()), 0, nullptr);
  borrower = Storage<int>();
  CHECK_EQUAL(deleted, 0);
  owner = Storage<int>();
  CHECK_EQUAL(deleted, 1);
  empty = Storage<int>();
  CHECK_EQUAL(deleted, 2);
}

TEST(a_resize_moves_the_data_to_the_current_device) {
  require_two_devices();
  CountingAllocator allocator;
  Storage<int> storage = allocated(2, &allocator);
  storage.fill(3);
  thc::DeviceGuard guard(1);
  storage.resize(4);
  CHECK(storage.device() == 1 && storage.get(1) == 3 && deleted == 1 && device_stats(0).allocated == 0);
  CHECK(allocator.allocate(1).device() == at::Device("cuda:1"));
}

TEST(the_getters_give_working_allocators) {
  THCState *state = THCState_getDefault();
  CHECK(THCState_getDeviceAllocator(state) == THCCachingAllocator_get());
  CHECK(Storage<float>::adopt(THCudaStorage_newWithAllocator(state, 3, state->cudaDeviceAllocator)).size() == 3);
  CHECK(Storage<float>::adopt(THCudaStorage_newWithAllocator(state, 3, NULL)).size() == 3);
  CHECK_THROWS(THC_ERROR_OUT_OF_MEMORY, "cuda runtime error (2)", THCCachingAllocator_get()->allocate(SIZE_MAX / 4));
  for (at::Allocator *host :
       {THCState_getCudaHostAllocator(state), THCState_getCudaUVAAllocator(state), getTHCCachingHostAllocator()}) {
    at::DataPtr data = host->allocate(sizeof(int));
    CHECK(data.device().is_cpu() && !host->allocate(0));
    *static_cast<int *>(data.get()) = 6;
    CHECK_EQUAL(adopted(std::move(data), 1, nullptr).get(0), 6);
    host->raw_deallocate(host->raw_allocate(100));
    CHECK_THROWS(THC_ERROR_OUT_OF_MEMORY, "", host->allocate(SIZE_MAX));
  }
  CHECK(device_stats(0).allocated == 0 && pinned_stats().allocated == 0);
}

TEST(a_classic_table_is_called_with_its_own_state) {
  static THCDeviceAllocator *caching = THCState_getDefault()->cudaDeviceAllocator;
  int live = 0;
  THCDeviceAllocator table = {};
  table.state = &live;
  table.malloc = [](void *count, void **data, size_t bytes, cudaStream_t stream) {
    ++*static_cast<int *>(count);
    return caching->malloc(nullptr, data, bytes, stream);
  };
  table.free = [](void *count, void *data) {
    --*static_cast<int *>(count);
    return caching->free(nullptr, data);
  };
  THCState_setDeviceAllocator(nullptr, &table);
  at::Allocator *allocator = THCState_getDeviceAllocator(nullptr);
  at::DataPtr data = allocator->allocate(8);
  CHECK_EQUAL(live, 1);
  data = allocator->allocate(0);
  CHECK_THROWS(THC_ERROR_STATE, "this allocator has no raw interface", allocator->raw_allocate(8));
  CHECK_EQUAL(live, 0);
}

TEST(a_cuda_stream_keeps_recorded_blocks_from_reuse) {
  const at::cuda::CUDAStream user = at::cuda::getStreamFromPool();
  for (at::Allocator *allocator : {THCCachingAllocator_get(), getTHCCachingHostAllocator()}) {
    at::DataPtr data = allocator->allocate(4096), spare = allocator->allocate(4096);
    void *address = data.get();
    spare.clear();
    Gate *gate = gate_close(user.internals());
    if (data.device().is_cuda()) {
      THCCachingAllocator_recordStream(address, user);
    } else {
      THCudaCheck(THCCachingHostAllocator_recordEvent(address, user));
    }
    data.clear();
    CHECK(allocator->allocate(4096).get() != address);
    gate_open(gate);
    user.synchronize();
  }
}

TEST(a_data_pointer_deletes_its_context_once) {
  at::DataPtr first = counted(at::DataPtr()), second = counted(at::DataPtr());
  first = std::move(second);
  CHECK(deleted == 1 && first != nullptr && second == nullptr);
  const at::DeleterFnPtr deleter = first.get_deleter();
  CHECK(first.cast_context<at::DataPtr>(deleter) != nullptr && first.cast_context<at::DataPtr>(free) == nullptr);
  CHECK(!first.compare_exchange_deleter(free, nullptr) && first.compare_exchange_deleter(deleter, deleter));
  first = at::InefficientStdFunctionContext::makeDataPtr(&deleted, [](void *) { deleted += 10; }, at::kCPU);
  first.clear();
  CHECK_EQUAL(deleted, 12);
}

TEST(shapes_may_be_constant_arrays) {
  const int64_t sizes[] = {2, 3};
  int64_t strides[] = {1, 2};
  THCudaTensor *tensor = THCudaTensor_new(nullptr), *other = THCudaTensor_new(nullptr);
  THCudaTensor_resizeNd(nullptr, tensor, 2, sizes, nullptr);
  CHECK_EQUAL(THCudaTensor_stride(nullptr, tensor, 0), 3);
  THCudaTensor_setStorageNd(nullptr, other, THCudaTensor_storage(nullptr, tensor), 0, 2, sizes, strides);
  CHECK_EQUAL(THCudaTensor_stride(nullptr, other, 1), 2);
  THCudaTensor_resizeNd(nullptr, other, 0, nullptr, nullptr);
  CHECK_EQUAL(THCudaTensor_nDimension(nullptr, other), 0);
  THCudaTensor_free(nullptr, tensor), THCudaTensor_free(nullptr, other);
}

TEST(a_storage_keeps_a_shared_block_open) {
  std::shared_ptr<void> block(THCudaMalloc(nullptr, 512), [](void *data) { THCudaFree(nullptr, data); });
  at::DataPtr part = THCIpcDeleter::makeDataPtr(block, static_cast<char *>(block.get()) + 64);
  THCStorage *storage = THCStorage_newWithDataAndAllocator(nullptr, std::move(part), 100, nullptr);
  block.reset();
  CHECK(THCStorage_size(nullptr, storage) == 100 && device_stats(0).allocated == 512);
  THCStorage_free(nullptr, storage);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}
