// The commands that every allocator answers, so that all are timed by the same code. An allocator has:
//   void *allocate(size_t bytes, Stream)       null when memory has run out
//   void release(void *, size_t bytes, Stream)
//   Stream stream(unsigned number)             the same stream for the same number
//   void enter_thread()                        makes the device current on a new thread
//   void reset(size_t room_bytes)              gives all back; the room is for one that must reserve up front
//   size_t peak_reserved_bytes()               since the reset; 0 where that says nothing
#pragma once
#include <memory>

#include "serve.h"
#include "timing.h"
#include "trace.h"

// How many streams a contender takes from its pool at the start. A pool goes round, so streams that are taken at
// different times can be the same one.
constexpr unsigned POOL_STREAMS = 16;

template <class Call> auto timed(Call call) {
  return [call](Arguments &) { return Reply{ns_a_call(call)}; };
}

template <class Allocator> void *must_allocate(Allocator &allocator, size_t bytes, Stream stream) {
  void *block = allocator.allocate(bytes, stream);
  if (!block) throw std::runtime_error("out of memory");
  return block;
}

template <class Allocator> Commands allocator_commands(Allocator &allocator) {
  auto trace = std::make_shared<Trace>();
  auto pair_on = [&allocator](Stream stream) {
    return [&allocator, stream](long call) {
      size_t bytes = request_bytes(call);
      allocator.release(must_allocate(allocator, bytes, stream), bytes, stream);
    };
  };
  Commands commands;
  commands["reset"] = [&allocator](Arguments &arguments) {
    allocator.reset(arguments.next<size_t>());
    return Reply{};
  };
  commands["raw"] = [&allocator, pair_on](Arguments &) { return Reply{ns_a_call(pair_on(allocator.stream(1)))}; };
  commands["raw_threads"] = [&allocator, pair_on](Arguments &arguments) {
    unsigned threads = arguments.next<unsigned>();
    allocator.stream(threads);  // Made here, so that the threads only read the list.
    return Reply{million_calls_a_second(threads, [&](unsigned thread) {
      allocator.enter_thread();
      return pair_on(allocator.stream(thread + 1));
    })};
  };
  commands["load"] = [&allocator, trace](Arguments &arguments) {
    *trace = Trace(arguments.rest(), [&](unsigned number) { return allocator.stream(number); });
    return Reply{double(trace->peak_live_bytes), double(trace->streams), trace->steps.size() / 2.0};
  };
  commands["cold"] = [&allocator, trace](Arguments &) {
    OverlapCheck<Allocator> checked{allocator};
    double start = now_ns();
    bool complete = trace->replay(checked);
    double milliseconds = (now_ns() - start) / 1e6;
    return Reply{double(complete), double(allocator.peak_reserved_bytes()), double(checked.overlaps), milliseconds};
  };
  commands["warm"] = [&allocator, trace](Arguments &) {
    auto pass = [&](long) {
      if (!trace->replay(allocator)) throw std::runtime_error("out of memory");
    };
    return Reply{ns_a_call(2e6, pass, [] {}) / trace->steps.size()};
  };
  return commands;
}
