// c10's guards and events that name no type of device, and the table of operations behind them.
#include <c10/core/DeviceGuard.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <c10/cuda/impl/CUDAGuardImpl.h>

#include "support.hpp"

using namespace c10::cuda;

static const c10::Device cpu(c10::kCPU), zero(c10::kCUDA, 0), one(c10::kCUDA, 1);

TEST(a_device_guard_takes_the_cpu_too) {
  require_two_devices();
  {
    at::DeviceGuard guard(one);
    CHECK(current_device() == 1 && guard.original_device() == zero && guard.current_device() == one);
    guard.reset_device(cpu);
    CHECK(current_device() == 0 && guard.current_device() == cpu);
    guard.reset_device(zero);
    guard.set_index(1);
    CHECK(current_device() == 1 && guard.original_device() == zero);
  }
  CHECK_EQUAL(current_device(), 0);
  CHECK(!at::OptionalDeviceGuard(c10::nullopt).current_device());
  CHECK(at::OptionalDeviceGuard(one).current_device() == one);
}

TEST(the_stream_guards_set_and_restore) {
  require_two_devices();
  const c10::Stream near = getStreamFromPool(false, 0), far = getStreamFromPool(false, 1);
  {
    c10::StreamGuard guard(far);
    CHECK(getCurrentCUDAStream().unwrap() == far && guard.current_stream() == far && guard.original_stream().id() == 0);
  }
  {
    c10::OptionalStreamGuard idle, guard(near);
    CHECK(!idle.current_stream() && guard.current_stream() == near && getCurrentCUDAStream().unwrap() == near);
  }
  {
    c10::MultiStreamGuard guard({near, far});
    CHECK(current_device() == 0 && getCurrentCUDAStream(1).unwrap() == far);
  }
  CHECK(current_device() == 0 && getCurrentCUDAStream(0).id() == 0 && getCurrentCUDAStream(1).id() == 0);
}

TEST(an_event_orders_two_streams) {
  const CUDAStream producer = getStreamFromPool(), consumer = getStreamFromPool();
  c10::Event produced(c10::kCUDA);
  CHECK(!produced.was_marked_for_recording() && produced.query() && produced.device_index() == -1);
  Handover handover(producer.thcStream(), consumer.thcStream());
  produced.record(producer);
  CHECK(!produced.query() && produced.device() == zero && produced.eventId() != nullptr);
  consumer.unwrap().wait(produced);
  CHECK_EQUAL(handover.readWhileGateOpens(), 2);
  CHECK_THROWS(THC_ERROR_STATE, "cpu backend doesn't support events", c10::Event event(c10::kCPU));
}

TEST(the_table_sets_devices_and_streams) {
  require_two_devices();
  const impl::CUDAGuardImpl table;
  CHECK(table.exchangeDevice(one) == zero && table.getDevice() == one && table.deviceCount() == device_count());
  table.uncheckedSetDevice(zero);
  CHECK(table.uncheckedGetDevice() == zero && c10::impl::getDeviceGuardImpl(c10::kCUDA)->type() == table.type());
  CHECK_THROWS(THC_ERROR_ARGUMENT, "invalid device: cpu", table.setDevice(cpu));
  CHECK(SetDevice(99) == cudaErrorInvalidDevice && !at::cuda::canDeviceAccessPeer(1, 1));

  const c10::Stream stream = table.getNewStream(one, 1);
  CHECK(CUDAStream(stream).priority() == 0 && CUDAStream(table.getStreamFromGlobalPool(one, true)).priority() == -1);
  CHECK(table.exchangeStream(stream) == table.getDefaultStream(one));
  CHECK(table.getStream(one) == stream && table.getDevice() == zero);
  CHECK(table.getStreamNativeHandle(stream) == CUDAStream(stream).stream());
}

TEST(the_table_holds_back_memory_until_a_stream_has_caught_up) {
  const impl::CUDAGuardImpl table;
  const CUDAStream user = getStreamFromPool();
  at::DataPtr data = CUDACachingAllocator::get()->allocate(4096);
  void *const address = data.get();
  Gate *gate = gate_close(user.internals());
  table.recordDataPtrOnStream(data, user);
  data.clear();
  CHECK(CUDACachingAllocator::get()->allocate(4096).get() != address && !table.queryStream(user));
  gate_open_after(gate, HOLD_MILLISECONDS);
  table.synchronizeStream(user);
  CHECK(table.queryStream(user));
}

TEST(the_tables_events_are_made_by_a_record_or_ahead_of_it) {
  const impl::CUDAGuardImpl table;
  const CUDAStream producer = getStreamFromPool(), consumer = getStreamFromPool();
  const c10::EventFlag timed = c10::EventFlag::BACKEND_DEFAULT;
  cudaEvent_t created = nullptr;
  table.createEvent(&created, timed);
  void *start = created, *end = nullptr;
  CHECK(table.queryEvent(start) && table.queryEvent(end));
  CHECK_THROWS(THC_ERROR_STATE, "Both events must be recorded", table.elapsedTime(start, end, 0));
  CHECK_THROWS(THC_ERROR_STATE, "Event device index 1 does not match", table.record(&start, producer, 1, timed));

  table.record(&start, producer, 0, timed);
  Handover handover(producer.thcStream(), consumer.thcStream());
  table.record(&end, producer, -1, timed);
  CHECK(start == created && !table.queryEvent(end));
  table.block(end, consumer);
  CHECK_EQUAL(handover.readWhileGateOpens(), 2);
  table.synchronizeEvent(end);
  CHECK(table.elapsedTime(start, end, 0) > 0);
  table.destroyEvent(start, 0);
  table.destroyEvent(end, 0);
  CHECK_THROWS(THC_ERROR_ARGUMENT, "invalid event", table.queryEvent(end));
}
