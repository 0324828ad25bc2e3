// The commands that put work on the streams. allocator.h says what an allocator has.
#pragma once
#include "allocator.h"
#include "work.h"

// Stands in front of an allocator. After each allocation, its stream works for as long as moving those bytes would.
template <class Allocator> struct Busy {
  // Scalars and shapes, which a real job fills without a kernel of their own.
  static constexpr size_t MOST_BYTES_WITHOUT_WORK = 4096;
  Allocator &inner;
  double gb_a_second;
  const Work &work = Work::get();

  void *allocate(size_t bytes, Stream stream) {
    void *block = inner.allocate(bytes, stream);
    if (block && bytes > MOST_BYTES_WITHOUT_WORK) work.launch(stream, bytes / gb_a_second);
    return block;
  }

  void release(void *block, size_t bytes, Stream stream) { inner.release(block, bytes, stream); }
};

struct NoAllocator {
  void *allocate(size_t, Stream) { return this; }
  void release(void *, size_t, Stream) {}
};

// Milliseconds for one pass, with the wait for its work.
template <class Allocator> double timed_pass(Trace &trace, Allocator &&allocator) {
  bool complete = false;
  double ns = Work::get().time([&] { complete = trace.replay(allocator); });
  if (!complete) throw std::runtime_error("out of memory");
  return ns / 1e6;
}

template <class Allocator> void add_busy_replay(Commands &commands, Allocator &allocator) {
  auto trace = std::make_shared<Trace>();
  // Stream 0 is the default stream for every contender, as it was in the job, because a launch there has its own cost.
  commands["busy_load"] = [&allocator, trace](Arguments &arguments) {
    *trace = Trace(arguments.rest(), [&](unsigned number) { return number ? allocator.stream(number) : nullptr; });
    return Reply{};
  };
  commands["busy_pass"] = [&allocator, trace](Arguments &arguments) {
    double milliseconds = timed_pass(*trace, Busy<Allocator>{allocator, arguments.next<double>()});
    return Reply{milliseconds, double(allocator.peak_reserved_bytes())};
  };
  commands["idle_pass"] = [&allocator, trace](Arguments &) {
    double milliseconds = timed_pass(*trace, allocator);
    return Reply{milliseconds, double(allocator.peak_reserved_bytes())};
  };
  commands["bare_pass"] = [trace](Arguments &arguments) {
    NoAllocator none;
    return Reply{timed_pass(*trace, Busy<NoAllocator>{none, arguments.next<double>()})};
  };
}

// Goes round some streams, and answers the nanoseconds a step: first of new + kernel + free, then of the kernel alone.
// Both loops call `choose(number)`, which gives that stream and makes it current. `new_storage(bytes, stream)` gives
// an object that frees its memory when it is dropped.
template <class Choose, class NewStorage> auto overlap_command(Choose choose, NewStorage new_storage) {
  return [choose, new_storage](Arguments &arguments) {
    unsigned streams = arguments.next<unsigned>(), laps = arguments.next<unsigned>();
    uint64_t kernel_ns = arguments.next<uint64_t>();
    size_t bytes = arguments.next<size_t>();
    const Work &work = Work::get();
    auto ns_a_step = [&](auto step) {
      double ns = work.time([&] {
        for (unsigned lap = 0; lap < laps; ++lap)
          for (unsigned number = 1; number <= streams; ++number) step(choose(number));
      });
      choose(0);
      return ns / (laps * streams);
    };
    double allocating = ns_a_step([&](Stream stream) {
      auto storage = new_storage(bytes, stream);
      work.launch(stream, kernel_ns);
    });
    return Reply{allocating, ns_a_step([&](Stream stream) { work.launch(stream, kernel_ns); })};
  };
}
