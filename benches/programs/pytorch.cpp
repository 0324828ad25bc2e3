// PyTorch's own C++ (c10), THC's successor.
#include <c10/core/StorageImpl.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/impl/CUDAGuardImpl.h>

#include "busy.h"

// libtorch_cuda installs this hook. A program that links c10 alone must do it.
namespace c10::cuda::_internal {
void setHasPrimaryContext(bool (*)(DeviceIndex));
}

namespace cache = c10::cuda::CUDACachingAllocator;
using c10::cuda::getStreamFromPool;

struct PyTorch {
  std::vector<c10::cuda::CUDAStream> streams{c10::cuda::getDefaultCUDAStream()};

  PyTorch() { stream(POOL_STREAMS); }

  Stream stream(unsigned number) {
    while (streams.size() <= number) streams.push_back(getStreamFromPool(false));
    return streams[number].stream();
  }

  void *allocate(size_t bytes, Stream stream) {
    try {
      return cache::raw_alloc_with_stream(bytes, stream);
    } catch (const c10::OutOfMemoryError &) {
      return nullptr;
    }
  }

  void release(void *block, size_t, Stream) { cache::raw_delete(block); }

  void enter_thread() { OK(cudaSetDevice(0)); }

  void reset(size_t) {
    cache::emptyCache();
    cache::resetPeakStats(0);
  }

  size_t peak_reserved_bytes() { return cache::getDeviceStats(0).reserved_bytes[0].peak; }
};

static auto new_storage(size_t bytes) {
  return c10::make_intrusive<c10::StorageImpl>(c10::StorageImpl::use_byte_size_t(), bytes, cache::get(), true);
}

int main() {
  OK(cudaFree(nullptr));
  c10::cuda::_internal::setHasPrimaryContext([](c10::DeviceIndex) { return true; });
  cache::init(1);
  PyTorch allocator;
  auto side = getStreamFromPool(false);
  c10::cuda::impl::CUDAGuardImpl events;
  auto new_and_free = [](long call) { new_storage(request_bytes(call)); };

  Commands commands = allocator_commands(allocator);
  commands["storage"] = timed(new_and_free);
  commands["storage_threads"] = [&](Arguments &arguments) {
    unsigned threads = arguments.next<unsigned>();
    bool stream_each = arguments.next<std::string>() == "each";
    return Reply{million_calls_a_second(threads, [&](unsigned) {
      allocator.enter_thread();
      if (stream_each) c10::cuda::setCurrentCUDAStream(getStreamFromPool(false));
      return new_and_free;
    })};
  };
  commands["record_stream"] = timed([&](long) { cache::recordStream(new_storage(4096)->data_ptr(), side); });
  commands["current_stream"] = timed([](long) { keep(c10::cuda::getCurrentCUDAStream().stream()); });
  commands["pool_stream"] = timed([](long) { keep(getStreamFromPool(false)); });
  commands["guard"] = timed([&](long) { c10::cuda::CUDAStreamGuard guard(side); });
  commands["event"] = timed([&](long) {
    void *event = nullptr;
    events.record(&event, side, 0, c10::EventFlag::PYTORCH_DEFAULT);
    events.destroyEvent(event, 0);
  });
  add_busy_replay(commands, allocator);
  auto choose = [&allocator](unsigned number) {
    c10::cuda::setCurrentCUDAStream(allocator.streams.at(number));
    return allocator.stream(number);
  };
  commands["overlap"] = overlap_command(choose, [](size_t bytes, Stream) { return new_storage(bytes); });
  return serve(commands);
}
