// thc::Storage<T>.
#include "support.hpp"

using thc::Storage;
using Ints = std::vector<int>;

static_assert(std::is_nothrow_move_constructible<Storage<int>>::value, "");
static_assert(std::is_nothrow_move_assignable<Storage<int>>::value, "");
static_assert(!std::is_copy_constructible<Storage<int>>::value && !std::is_convertible<int, Storage<int>>::value, "");
static_assert(std::is_same<Storage<double>::Handle, THCudaDoubleStorage>::value, "");

// Every member must compile, used or not.
template class thc::Storage<THCHalf>;
template class thc::Storage<bool>;

// `one` is the type's value for 1.
template <class T>
static void check_type(THCScalarType scalarType, T one) {
  Storage<T> storage(3, T());
  CHECK_EQUAL(THCStorage_scalarType(nullptr, storage.handle()), scalarType);
  storage.set(0, one);
  storage.setAsync(2, one);
  const T read = storage.get(2), last = storage.toVector().back();
  CHECK(memcmp(&read, &one, sizeof one) == 0 && memcmp(&last, &one, sizeof one) == 0);
  Storage<int> converted(3);
  converted.copyFrom(storage);
  CHECK(converted.toVector() == (Ints{1, 0, 1}));
  storage.copyFrom(Storage<int>{0, 1, 0});
  converted.copyFrom(storage.clone());
  CHECK(converted.toVector() == (Ints{0, 1, 0}));
}

TEST(each_cpp_type_reaches_its_own_element_type) {
  check_type<uint8_t>(THC_BYTE, 1);
  check_type<char>(THC_CHAR, 1);
  check_type<int8_t>(THC_CHAR, 1);
  check_type<short>(THC_SHORT, 1);
  check_type<int>(THC_INT, 1);
  check_type<long>(THC_LONG, 1);
  check_type<long long>(THC_LONG, 1);
  check_type<THCHalf>(THC_HALF, THC_float2half(1));
  check_type<float>(THC_FLOAT, 1);
  check_type<double>(THC_DOUBLE, 1);
  check_type<bool>(THC_BOOL, true);
  check_type<THCBFloat16>(THC_BFLOAT16, {0x3f80});
  check_type<THCComplexFloat>(THC_COMPLEX_FLOAT, {1, 2});
  check_type<THCComplexDouble>(THC_COMPLEX_DOUBLE, {1, 2});
  check_type<std::complex<float>>(THC_COMPLEX_FLOAT, {1, 2});
  check_type<std::complex<double>>(THC_COMPLEX_DOUBLE, {1, 2});
}

TEST(moves_neither_copy_nor_leak) {
  {
    Storage<int> first{1, 2, 3}, second(1000);
    const int *data = first.data();
    second = std::move(first);
    std::vector<Storage<int>> all;
    all.push_back(std::move(second));
    all.resize(100);
    CHECK(all[0].data() == data && all[0].toVector() == (Ints{1, 2, 3}));
    const Storage<int> shared = Storage<int>::share(all[0].handle()), adopted = Storage<int>::adopt(all[0].release());
    CHECK_EQUAL(THCStorage_refcount(nullptr, shared.handle()), 2);
  }
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

TEST(a_moved_from_storage_is_an_empty_one) {
  Storage<int> storage{1};
  const Storage<int> kept = std::move(storage);
  CHECK(storage.empty() && storage.data() == nullptr && storage.device() == -1 && storage.toVector().empty());
  storage.fill(1);
  CHECK(storage.clone().empty());
  CHECK_THROWS(THC_ERROR_ARGUMENT, "index out of bounds", storage.get(0));
  storage.resize(2);
  storage.fill(5);
  CHECK(storage.toVector() == (Ints{5, 5}) && kept.get(0) == 1);
}

TEST(a_clone_is_apart_and_a_view_is_not) {
  Storage<int> base{1, 2, 3, 4};
  const Storage<int> clone = base.clone();
  Storage<int> view = base.view(1, 2);
  view.fill(9);
  CHECK(base.toVector() == (Ints{1, 9, 9, 4}) && clone.toVector() == (Ints{1, 2, 3, 4}));
  CHECK_THROWS(THC_ERROR_STATE, "Trying to resize", base.resize(8));
  base = Storage<int>();
  CHECK(view.toVector() == (Ints{9, 9}));
}

TEST(a_failure_throws_and_changes_nothing) {
  Storage<int> storage{1, 2};
  CHECK_THROWS(THC_ERROR_OUT_OF_MEMORY, "cuda runtime error (2)", storage.resize(ptrdiff_t(1) << 50));
  CHECK_THROWS(THC_ERROR_ARGUMENT, "invalid size", Storage<int> negative(-1));
  CHECK_THROWS(THC_ERROR_ARGUMENT, "index out of bounds", storage.set(2, 7));
  CHECK_THROWS(THC_ERROR_ARGUMENT, "size does not match", storage.copyFrom(Storage<float>(3)));
  CHECK(storage.toVector() == (Ints{1, 2}));
  storage.resize(1);
  CHECK(storage.toVector() == Ints{1});
}

TEST(a_resize_that_a_collection_saves_does_not_throw) {
  static bool collected = false;
  static THCDeviceAllocator *caching = THCStorage_allocator(nullptr, Storage<int>(0).handle());
  static THCDeviceAllocator table = *caching;
  table.malloc = [](void *context, void **data, size_t bytes, cudaStream_t stream) {
    return caching->malloc(context, data, collected ? bytes : size_t(1) << 52, stream);
  };
  THCState_setDeviceAllocator(nullptr, &table);
  THCSetGCHandler(nullptr, [](void *) { collected = true; }, nullptr);
  Storage<int> storage(0);
  storage.resize(4);
  CHECK(collected && storage.size() == 4);
  collected = false;
  storage.resize(4);
  CHECK(collected);
}

TEST(asynchronous_copies_do_not_wait) {
  const thc::Stream stream;
  thc::StreamGuard guard(stream);
  int *pinned = static_cast<int *>(THCudaHostAlloc(nullptr, 2 * sizeof(int)));
  pinned[0] = 7;
  pinned[1] = 0;
  Storage<int> storage(4);
  Gate *gate = gate_close(stream.handle());
  storage.copyFromHostAsync(3, pinned, 1);
  storage.copyToHostAsync(3, pinned + 1, 1);
  CHECK_EQUAL(pinned[1], 0);
  gate_open(gate);
  stream.synchronize();
  CHECK_EQUAL(pinned[1], 7);
  THCudaHostFree(nullptr, pinned);
}

TEST(a_recorded_stream_keeps_the_block_from_reuse) {
  const thc::Stream user;
  Storage<int> storage(1024);
  const int *data = storage.data();
  Gate *gate = gate_close(user.handle());
  storage.recordStream(user);
  storage = Storage<int>();
  CHECK(Storage<int>(1024).data() != data);
  gate_open(gate);
}

// The host backend waits for every import, as a lender on the CPU knows no streams.
TEST(a_recorded_stream_is_waited_for_before_an_import_goes_back) {
  require_gpu();
  const thc::Stream user;
  THCudaTensor *lender = THCudaTensor_newWithSize1d(nullptr, 4);
  THCudaTensor *import = THCudaTensor_fromDLPack(nullptr, THCudaTensor_toDLPack(nullptr, lender));
  thc::Storage<float>::share(THCudaTensor_storage(nullptr, import)).recordStream(user);
  gate_open_after(gate_close(user.handle()), HOLD_MILLISECONDS);
  THCudaTensor_free(nullptr, import);
  CHECK(user.query());
  THCudaTensor_free(nullptr, lender);
}

TEST(a_storage_is_made_on_the_guarded_device) {
  require_two_devices();
  Storage<int> far;
  {
    thc::DeviceGuard guard(1);
    far = Storage<int>{4, 5};
  }
  const Storage<int> near = far.clone();
  CHECK(far.device() == 1 && near.device() == 0 && near.toVector() == (Ints{4, 5}));
}

TEST(a_negative_float_wraps_to_a_byte_as_on_the_host) {
  thc::Storage<unsigned char> bytes(1);
  bytes.copyFrom(thc::Storage<float>(1, -1.5f));
  CHECK_EQUAL(bytes.get(0), 255);
}

TEST(data_counts_the_current_stream_as_a_user) {
  thc::Stream side;
  const float *given;
  Gate *gate = gate_close(side.handle());
  {
    thc::Storage<float> output(1);
    thc::StreamGuard guard(side);
    given = output.data();
  }
  CHECK(thc::Storage<float>(1).data() != given);
  gate_open(gate);
}
