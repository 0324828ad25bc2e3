// Note [The NULL stream]: much old code launches some kernels with no stream argument and others on the current
// stream. Only on the NULL stream are those in order, so a call from a side stream runs there, between two waits.
// PyTorch's current stream stays as it is, so that new memory belongs to the stream that goes on to use it.
// A graph capture may not touch the NULL stream, so there the call runs on the captured one.
#pragma once

#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <dlfcn.h>

#include <map>

#include "types.hpp"

namespace thc_torch {

// The stream that this thread's call runs on, when that is not PyTorch's current one.
static thread_local const c10::Stream *diverted_to = nullptr;

// Makes PyTorch's operators run in order with the C code's kernels.
struct OnCallsStream {
  OnCallsStream() {
    if (diverted_to) guard.reset_stream(*diverted_to);
  }
  c10::OptionalStreamGuard guard;
};

inline bool is_capturing(cudaStream_t stream) {
  using Query = int (*)(cudaStream_t, int *);
  static const auto query = reinterpret_cast<Query>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuStreamIsCapturing"));
  int status = 0;
  return query(stream, &status) == 0 && status != 0;
}

// Lives as long as a call that is made while PyTorch's current stream is not the default one.
class SideStream {
 public:
  SideStream(c10::Stream side, cudaStream_t handle) : side_(side), null_(c10::Stream::DEFAULT, side.device()) {
    if (is_capturing(handle)) {
      THCStream *captured = THCStream_wrap(handle, side.device_index());
      replaced_ = THCStream_exchange(captured);
      THCStream_free(captured);
    } else {
      order(side_, null_);
      diverted_to = &null_;
    }
  }

  // Not the destructor, because it fails after a kernel has.
  void finish() {
    diverted_to = nullptr;
    if (replaced_) {
      THCStream_free(THCStream_exchange(replaced_));
      THCStream_free(replaced_);
    } else {
      order(null_, side_);
    }
  }

 private:
  static void order(const c10::Stream &first, const c10::Stream &second) {
    // One for each device, used under the interpreter's lock. Never destroyed, since the driver may go first at exit.
    static auto &events = *new std::map<int, c10::Event>;
    auto found = events.find(first.device_index());
    if (found == events.end()) found = events.emplace(first.device_index(), c10::kCUDA).first;
    found->second.record(first);
    found->second.block(second);
  }

  c10::Stream side_, null_;
  THCStream *replaced_ = nullptr;
};

}  // namespace thc_torch
