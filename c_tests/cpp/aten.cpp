// THC::aten, as code of the 1.x years uses it.
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAEvent.h>
#include <ATen/cuda/CUDAGuard.h>

#include <set>
#include <unordered_set>

#include "child.h"
#include "support.hpp"
#include "units.hpp"

// Ambiguous below, if the global getStreamFromPool were not hidden.
using namespace at::cuda;

static_assert(std::is_same<at::cuda::CUDAStream, c10::cuda::CUDAStream>::value, "");
static_assert(std::is_nothrow_move_constructible<CUDAEvent>::value && !std::is_copy_assignable<CUDAEvent>::value, "");
static_assert(!std::is_move_constructible<CUDAGuard>::value && !std::is_move_constructible<CUDAStreamGuard>::value, "");

TEST(the_pools_go_round_thirty_two_streams_each) {
  std::unordered_set<CUDAStream> streams;
  for (int turn = 0; turn < 100; turn++) streams.insert({getStreamFromPool(), getStreamFromPool(true, 0)});
  CHECK_EQUAL(streams.size(), 64);
  CHECK(getStreamFromPool(true).priority() < getStreamFromPool(false).priority());
  CHECK_THROWS(THC_ERROR_ARGUMENT, "65536 is not a device", getStreamFromPool(false, 65536));
}

TEST(a_pool_priority_is_a_number_or_a_truth_value) {
  CHECK(getStreamFromPool(1).priority() == 0 && getStreamFromPool(true).priority() == -1);
  CHECK(getStreamFromPool(-1, 0).priority() == -1 && getStreamFromPool(-2, 0).priority() == -2);
  CHECK(CUDAStream::priority_range() == std::make_tuple(0, -3) && getStreamFromPool(-100).priority() == -3);
}

TEST(the_c_interface_has_the_same_current_stream) {
  CUDAStream stream = getStreamFromPool();
  const CUDAStream moved = std::move(stream);
  CHECK(getCurrentCUDAStream() == getDefaultCUDAStream() && getDefaultCUDAStream().id() == 0);
  setCurrentCUDAStream(stream);
  const cudaStream_t native = getCurrentCUDAStream();
  CHECK(native == THCState_getCurrentStream(THCState_getDefault()) && native == moved.stream() && native != nullptr);
}

TEST(the_pointer_forms_take_and_give_thc_streams) {
  require_two_devices();
  THCStream *stream = at::cuda::detail::CUDAStream_getStreamFromPool(true, 1);
  CHECK(at::cuda::detail::CUDAStream_device(stream) == 1 && THCStream_priority(stream) < 0);
  CHECK(at::cuda::detail::CUDAStream_stream(stream) == THCStream_stream(stream));
  at::cuda::detail::CUDAStream_setStream(stream);
  CHECK(at::cuda::detail::CUDAStream_getCurrentStream(1) == stream && current_device() == 0);
  CHECK(at::cuda::detail::CUDAStream_getCurrentStream() == THCStream_defaultStream(0));
  CHECK(at::cuda::detail::CUDAStream_getDefaultStream(1) == THCStream_defaultStream(1));
}

TEST(a_stream_survives_packing_and_unwrapping) {
  require_two_devices();
  for (const CUDAStream &stream : {getStreamFromPool(false, 1), getDefaultCUDAStream(1), getDefaultCUDAStream(0)}) {
    const c10::Stream plain = stream;
    CHECK(CUDAStream::unpack(stream.pack()) == stream && CUDAStream(plain) == stream);
    const c10::StreamData3 packed = stream.pack3();
    CHECK(CUDAStream::unpack3(packed.stream_id, packed.device_index, packed.device_type) == stream);
    CHECK(getStreamFromExternal(stream, stream.device_index()) == stream && plain.device() == stream.device());
  }
  CHECK(getDefaultCUDAStream(0) != getDefaultCUDAStream(1));
  CHECK(c10::str(getDefaultCUDAStream(1)) == "stream 0 on device cuda:1");
}

TEST(an_external_stream_is_a_plain_value_that_may_outlive_it) {
  THCStream *owner = new_stream();
  const cudaStream_t native = THCStream_stream(owner);
  const CUDAStream external = getStreamFromExternal(native, 0);
  {
    CUDAStreamGuard guard(external);
    CHECK_EQUAL(thc::Storage<int>(1, 5).get(0), 5);
  }
  CHECK(getStreamFromExternal(native, 0).internals() == external.internals());
  CHECK(CUDAStream::unpack(external.pack()).internals() == external.internals());
  THCStream_free(owner);
  const CUDAStream copy = external;
  CHECK(copy == external && copy.stream() == native && copy.device_index() == 0);
  CUDACachingAllocator::emptyCache();
  CHECK_EQUAL(device_stats(0).reserved, 0);
}

TEST(an_event_orders_two_streams_only_once_recorded) {
  const CUDAStream producer = getStreamFromPool(), consumer = getStreamFromPool();
  CUDAEvent produced;
  {
    Handover handover(producer.thcStream(), consumer.thcStream());
    produced.block(consumer);
    CHECK_EQUAL(handover.readAtOnce(), 1);
  }
  Handover handover(producer.thcStream(), consumer.thcStream());
  produced.recordOnce(producer);
  produced.recordOnce(consumer);
  CHECK(!produced.query() && !produced.happened());
  consumer.synchronize_with(produced);
  CHECK_EQUAL(handover.readWhileGateOpens(), 2);
  CHECK(produced.happened());
}

TEST(an_event_is_created_by_its_first_record_and_moves) {
  CUDAEvent event;
  CHECK(!event.isCreated() && event.query() && !event.happened() && event.device() == c10::nullopt);
  CHECK(event.device_index() == -1 && event.event() == nullptr);
  event.synchronize();
  event.record();
  const cudaEvent_t native = event;
  std::set<CUDAEvent> events;
  events.insert(std::move(event));
  CHECK(events.begin()->event() == native && events.begin()->device() == at::Device(at::kCUDA, 0));
  CHECK(!event.isCreated());
  event.record();
  CHECK(events.insert(std::move(event)).second);
}

TEST(an_event_that_was_only_created_is_still_recorded_once) {
  const CUDAStream stream = getStreamFromPool();
  CUDAEvent event;
  event.create(0);
  CHECK(event.event() != nullptr && event.device_index() == 0 && event.query() && !event.happened());
  Gate *gate = gate_close(stream.internals());
  event.recordOnce(stream);
  CHECK(!event.query());
  gate_open_after(gate, HOLD_MILLISECONDS);
  stream_synchronize(stream.stream());
  CHECK(event.happened());
}

TEST(only_events_without_the_disabling_flag_are_timed) {
  CUDAEvent start(cudaEventDefault), end(cudaEventBlockingSync), untimed;
  CHECK_THROWS(THC_ERROR_ARGUMENT, "the start event has not been recorded", start.elapsed_time(end));
  for (CUDAEvent *event : {&start, &untimed, &end}) event->record();
  end.synchronize();
  CHECK(start.elapsed_time(end) >= 0);
  CHECK_THROWS(THC_ERROR_ARGUMENT, "the end event was made without timing", start.elapsed_time(untimed));
  CHECK_THROWS(THC_ERROR_STATE, "invalid event flags", CUDAEvent shared(cudaEventInterprocess));
}

TEST(device_guards_go_back_to_the_first_device) {
  require_two_devices();
  const at::Device zero(at::kCUDA, 0), one("cuda:1");
  {
    CUDAGuard guard(one);
    CHECK(current_device() == 1 && guard.original_device() == zero && guard.current_device() == one);
    guard.set_index(0);
    CHECK(current_device() == 0 && guard.current_device() == zero);
    set_device(1);
  }
  CHECK_EQUAL(current_device(), 0);
  OptionalCUDAGuard idle(c10::nullopt), late;
  CHECK(!idle.original_device() && !OptionalCUDAGuard(c10::optional<at::Device>()).current_device());
  CHECK(OptionalCUDAGuard(one).current_device() == one && OptionalCUDAGuard(1).current_device() == one);
  late.set_device(one);
  late.set_index(1);
  CHECK(current_device() == 1 && late.original_device().value() == zero);
  late.reset();
  CHECK(current_device() == 0 && device_count() >= 2 && getNumGPUs() == device_count() && is_available());
}

TEST(a_wrong_device_is_refused) {
  CHECK_THROWS(THC_ERROR_ARGUMENT, "invalid device: cpu", CUDAGuard guard{at::Device(at::kCPU)});
  CHECK_THROWS(THC_ERROR_ARGUMENT, "99 is not a device", CUDAGuard guard(99));
  for (const char *text : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    CHECK_THROWS(THC_ERROR_ARGUMENT, "Invalid device string", at::Device{text});
  }
}

TEST(a_stream_guard_undoes_each_device_that_it_visits) {
  require_two_devices();
  const CUDAStream first = getStreamFromPool(false, 0), far = getStreamFromPool(false, 1), near = getStreamFromPool();
  setCurrentCUDAStream(first);
  {
    CUDAStreamGuard guard(far);
    CHECK(current_device() == 1 && getCurrentCUDAStream() == far && guard.current_device().index() == 1);
    guard.reset_stream(near);
    CHECK(current_device() == 0 && getCurrentCUDAStream() == near && guard.current_stream() == near);
    CHECK(getCurrentCUDAStream(1) == getDefaultCUDAStream(1) && guard.original_stream() == first);
  }
  CHECK(getCurrentCUDAStream() == first);
  CHECK(OptionalCUDAStreamGuard(far).current_stream() == far && !OptionalCUDAStreamGuard().current_stream());
  OptionalCUDAStreamGuard guard(near.unwrap());
  guard.reset_stream(far);
  CHECK(getCurrentCUDAStream() == far && guard.original_stream() == first);
  guard.reset();
  CHECK(getCurrentCUDAStream() == first);
}

TEST(a_multi_stream_guard_restores_every_device) {
  require_two_devices();
  const std::vector<CUDAStream> streams{getStreamFromPool(false, 0), getStreamFromPool(false, 1)};
  {
    CUDAMultiStreamGuard guard(streams);
    CHECK(current_device() == 0 && getCurrentCUDAStream(0) == streams[0] && getCurrentCUDAStream(1) == streams[1]);
    {
      CUDAMultiStreamGuard inner({getDefaultCUDAStream(0)});
      CHECK(inner.original_streams()[1] == streams[1] && getCurrentCUDAStream(0).id() == 0);
      setCurrentCUDAStream(getDefaultCUDAStream(1));
    }
    CHECK(getCurrentCUDAStream(0) == streams[0] && getCurrentCUDAStream(1) == streams[1]);
  }
  CHECK(getCurrentCUDAStream(0).id() == 0 && getCurrentCUDAStream(1).id() == 0);
}

TEST(the_caching_allocator_reuses_holds_back_and_empties) {
  const CUDAStream user = getStreamFromPool();
  void *raw = CUDACachingAllocator::raw_alloc(4096);
  CUDACachingAllocator::raw_delete(raw);
  at::DataPtr data = CUDACachingAllocator::get()->allocate(4096);
  CHECK(data.get() == raw && CUDACachingAllocator::raw_alloc(0) == nullptr);
  Gate *gate = gate_close(user.internals());
  CUDACachingAllocator::recordStream(data, user);
  data.clear();
  CHECK(CUDACachingAllocator::get()->allocate(4096).get() != raw);
  gate_open(gate);
  device_synchronize();
  CUDACachingAllocator::emptyCache();
  CHECK_EQUAL(device_stats(0).reserved, 0);
  CHECK_THROWS(THC_ERROR_OUT_OF_MEMORY, "cuda runtime error (2)", CUDACachingAllocator::raw_alloc(size_t(1) << 52));
}

TEST(the_allocator_reports_its_figures_and_takes_a_fraction) {
  setenv("THC_HOST_MEMORY", "1g", 1);
  CUDACachingAllocator::raw_delete(CUDACachingAllocator::raw_alloc(8 * MiB));
  const at::DataPtr kept = CUDACachingAllocator::get()->allocate(2 * MiB);
  const CUDACachingAllocator::DeviceStats stats = CUDACachingAllocator::getDeviceStats(0);
  CHECK(stats.allocated_bytes[0].current == 2 * MiB && stats.allocated_bytes[0].peak == 8 * MiB);
  CHECK_EQUAL(stats.reserved_bytes[0].current, device_stats(0).reserved);
  CUDACachingAllocator::resetPeakStats(0);
  CHECK_EQUAL(CUDACachingAllocator::maxMemoryAllocated(0), 2 * MiB);
  CUDACachingAllocator::setMemoryFraction(0.001, 0);
  CHECK_THROWS_A(c10::CUDAOutOfMemoryError, CUDACachingAllocator::raw_alloc(512 * MiB));
  CHECK_THROWS(THC_ERROR_STATE, "invalid fraction", CUDACachingAllocator::setMemoryFraction(1.5, 0));
}

TEST(checks_throw_their_own_classes_and_warnings_go_to_stderr) {
  CHECK_THROWS_A(c10::IndexError, TORCH_CHECK_INDEX(false));
  CHECK_THROWS_A(c10::ValueError, TORCH_CHECK_VALUE(false, "no"));
  CHECK_THROWS_A(c10::CUDAError, C10_CUDA_CHECK(1));
  CHECK_THROWS(THC_ERROR_DRIVER, "CUDA error: status 7 when calling `3 + 4`", TORCH_CUDABLAS_CHECK(3 + 4));
  start_capture();
  for (int turn = 1; turn <= 2; turn++) {
    TORCH_WARN_ONCE("once ", turn);
    TORCH_WARN("turn ", turn);
  }
  end_capture();
  CHECK(std::string(captured_stderr) == "Warning: once 1\nWarning: turn 1\nWarning: turn 2\n");
}

TEST(checks_evaluate_once_and_throw) {
  int calls = 0;
  AT_CUDA_CHECK(calls++);
  CHECK_THROWS(THC_ERROR_DRIVER, "CUDA error: code 1 at ", C10_CUDA_CHECK(calls++));
  CHECK_THROWS(THC_ERROR_OUT_OF_MEMORY, "CUDA error: code 2 at ", C10_CUDA_CHECK(calls++));
  TORCH_CHECK(calls == 3, "not printed ", calls++);
  CHECK_THROWS(THC_ERROR_STATE, "got 3 calls", TORCH_CHECK(calls == 0, "got ", calls, " calls"));
  CHECK_THROWS(THC_ERROR_STATE, "Expected calls == 0 to be true", AT_ASSERT(calls == 0));
  CHECK_THROWS(THC_ERROR_STATE, "no 3", AT_ERROR("no ", calls));
}

TEST(units_of_either_dialect_share_one_program) {
  const CUDAStream stream = getStreamFromPool();
  const thc::Storage<float> storage = classic_filled(stream.thcStream(), 2.5f);
  stream.synchronize();
  CHECK(storage.get(1) == 2.5f && other_unit_allocator() == CUDACachingAllocator::get());
}
