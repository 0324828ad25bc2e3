// libTHC's allocator, storages, streams and events, through the C interface.
#include <THC/THC.h>

#include <random>

#include "busy.h"

static THCState *state;

static THCMemoryStats memory_stats() {
  THCMemoryStats stats = {};
  stats.structSize = sizeof stats;
  THCCachingAllocator_getStats(0, &stats);
  return stats;
}

// For the functions that a baseline may lack, which would keep the program from starting.
#define OPTIONAL(name) reinterpret_cast<decltype(name) *>(dlsym(RTLD_DEFAULT, #name))

struct Thc {
  THCDeviceAllocator *table = THCCachingAllocator_get();
  std::vector<THCStream *> streams{THCStream_defaultStream(0)};

  Thc() { stream(POOL_STREAMS); }

  Stream stream(unsigned number) {
    while (streams.size() <= number) streams.push_back(getStreamFromPool(false, 0));
    return streams[number]->stream;
  }

  void *allocate(size_t bytes, Stream stream) {
    void *block;
    return table->malloc(table->state, &block, bytes, stream) == cudaSuccess ? block : nullptr;
  }

  void release(void *block, size_t, Stream) { OK(table->free(table->state, block)); }

  void enter_thread() { THCDevice_set(0); }

  void reset(size_t) {
    THCCachingAllocator_setLimit(0, 0);
    if (auto set_target = OPTIONAL(THCCachingAllocator_setTarget)) set_target(0, 0);
    THCCachingAllocator_emptyCache();
    THCCachingAllocator_resetPeaks(0);
    if (uint64_t left = memory_stats().reserved)
      throw std::runtime_error(std::to_string(left) + " bytes stay reserved after emptyCache");
  }

  size_t peak_reserved_bytes() { return memory_stats().peakReserved; }
};

// Holds many small blocks, and replaces one at random, with another size, again and again.
class Population {
 public:
  explicit Population(Thc &allocator) : allocator(allocator) {}

  void hold(size_t count) {
    for (; blocks.size() > count; blocks.pop_back()) allocator.release(blocks.back(), 0, nullptr);
    while (blocks.size() < count) blocks.push_back(new_block());
  }

  // The victims are `among` of the blocks, spread evenly over all of them.
  double ns_a_step(size_t among) {
    if (!among || among > blocks.size()) throw std::runtime_error("too few blocks are held");
    size_t gap = blocks.size() / among;
    std::vector<void *> victims(among);
    for (size_t i = 0; i < among; ++i) victims[i] = blocks[i * gap];
    double pair_ns = ns_a_call([&](long) {
      void *&victim = victims[random() * among >> 31];
      allocator.release(victim, 0, nullptr);
      victim = new_block();
    });
    for (size_t i = 0; i < among; ++i) blocks[i * gap] = victims[i];
    return pair_ns / 2;
  }

 private:
  Thc &allocator;
  std::vector<void *> blocks;
  std::minstd_rand random;  // Below 2^31.

  void *new_block() { return must_allocate(allocator, 512 * (1 + random() % 16), nullptr); }
};

// Nanoseconds to grow a storage by a quarter, and whether it moved.
static Reply grow(size_t bytes, bool room_behind) {
  size_t grown_bytes = bytes + bytes / 4;
  THCCachingAllocator_emptyCache();
  if (room_behind) THCudaByteStorage_free(state, THCudaByteStorage_newWithSize(state, grown_bytes));
  THCudaByteStorage *storage = THCudaByteStorage_newWithSize(state, bytes);
  THCudaByteStorage_fill(state, storage, 7);
  THCStream_synchronize(nullptr);
  void *before = storage->data;
  double start = now_ns();
  THCudaByteStorage_resize(state, storage, grown_bytes);
  THCStream_synchronize(nullptr);
  Reply reply{now_ns() - start, double(storage->data != before)};
  bool kept = THCudaByteStorage_get(state, storage, bytes - 1) == 7;
  THCudaByteStorage_free(state, storage);
  if (!kept) throw std::runtime_error("resize lost the contents");
  return reply;
}

// Two streams pass one large block to and fro, beside 10 other streams with 1,000 free blocks, `scale` times over.
static double ns_a_miss(Thc &allocator, size_t scale) {
  constexpr size_t BLOCKS_A_STREAM = 200, SMALL_BYTES = 1024, LARGE_BYTES = 64 << 20;
  std::vector<THCStream *> others(10 * scale);
  std::vector<void *> blocks;
  for (THCStream *&other : others) {
    other = THCStream_new(cudaStreamNonBlocking);
    for (size_t i = 0; i < BLOCKS_A_STREAM; ++i) blocks.push_back(must_allocate(allocator, SMALL_BYTES, other->stream));
  }
  for (size_t i = 0; i < blocks.size(); i += 2) allocator.release(blocks[i], 0, nullptr);
  THCCachingAllocator_setLimit(0, memory_stats().reserved + LARGE_BYTES * 3 / 2);
  double time = ns_a_call([&](long call) {
    allocator.release(must_allocate(allocator, LARGE_BYTES, allocator.stream(1 + call % 2)), 0, nullptr);
  });
  for (size_t i = 1; i < blocks.size(); i += 2) allocator.release(blocks[i], 0, nullptr);
  for (THCStream *other : others) THCStream_free(other);
  allocator.reset(0);
  return time;
}

// Peak reserved bytes of one pass of a one-stream trace inside a graph capture. The graph is never launched.
static Reply captured_pass(Thc &allocator, Trace &trace, Stream stream) {
  constexpr int GLOBAL_MODE = 0;
  constexpr double GB_A_SECOND = 2000, PATIENCE_NS = 1e9;
  Busy<Thc> busy{allocator, GB_A_SECOND};
  call_driver("cuStreamBeginCapture_v2", stream, GLOBAL_MODE);
  bool complete = trace.replay(busy);
  void *graph = nullptr;
  call_driver("cuStreamEndCapture", stream, &graph);
  Reply reply{double(allocator.peak_reserved_bytes())};
  call_driver("cuGraphDestroy", graph);
  // A thread of the driver reports that the graph is gone, a little later.
  for (double end = now_ns() + PATIENCE_NS; memory_stats().reserved && now_ns() < end;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    THCCachingAllocator_emptyCache();
  }
  if (!complete) throw std::runtime_error("out of memory");
  return reply;
}

static void add_captures(Commands &commands, Thc &allocator) {
  // The default stream cannot be captured.
  Stream side = allocator.stream(1);
  auto load = [side](Arguments &arguments) { return Trace(arguments.rest(), [side](unsigned) { return side; }); };
  commands["uncaptured"] = [&allocator, load](Arguments &arguments) {
    if (!load(arguments).replay(allocator)) throw std::runtime_error("out of memory");
    return Reply{double(allocator.peak_reserved_bytes())};
  };
  commands["captured"] = [&allocator, load, side](Arguments &arguments) {
    Trace trace = load(arguments);
    return captured_pass(allocator, trace, side);
  };
}

static void add_busy_streams(Commands &commands, Thc &allocator) {
  add_busy_replay(commands, allocator);
  auto choose = [&allocator](unsigned number) {
    THCStream *stream = allocator.streams.at(number);
    THCState_setStream(state, stream);
    return stream->stream;
  };
  commands["overlap"] = overlap_command(choose, [](size_t bytes, Stream) {
    auto free_storage = [](THCudaByteStorage *storage) { THCudaByteStorage_free(state, storage); };
    THCudaByteStorage *storage = THCudaByteStorage_newWithSize(state, bytes);
    return std::unique_ptr<THCudaByteStorage, decltype(free_storage)>(storage, free_storage);
  });
  commands["host_waits"] = [](Arguments &) { return Reply{double(THCCachingAllocator_hostWaits(0))}; };
  commands["stream_waits"] = [](Arguments &) { return Reply{double(OPTIONAL(THCCachingAllocator_streamWaits)(0))}; };
}

// A caller's allocator that passes each call on to the table in its context.
static THCDeviceAllocator *forwarding_table() {
  static THCDeviceAllocator table = {};
  table.malloc = [](void *context, void **block, size_t bytes, cudaStream_t stream) {
    auto inner = static_cast<THCDeviceAllocator *>(context);
    return inner->malloc(inner->state, block, bytes, stream);
  };
  table.free = [](void *context, void *block) {
    auto inner = static_cast<THCDeviceAllocator *>(context);
    return inner->free(inner->state, block);
  };
  return &table;
}

static void add_calls(Commands &commands) {
  THCStream *side = getStreamFromPool(false, 0);
  auto new_and_free = [](long call) {
    THCudaByteStorage_free(state, THCudaByteStorage_newWithSize(state, request_bytes(call)));
  };
  commands["storage"] = timed(new_and_free);
  commands["forwarded_storage"] = timed([table = forwarding_table(), ours = THCCachingAllocator_get()](long call) {
    THCudaByteStorage_free(state, THCudaByteStorage_newWithAllocator(state, request_bytes(call), table, ours));
  });
  commands["storage_threads"] = [new_and_free](Arguments &arguments) {
    unsigned threads = arguments.next<unsigned>();
    bool stream_each = arguments.next<std::string>() == "each";
    return Reply{million_calls_a_second(threads, [&](unsigned) {
      THCDevice_set(0);
      if (stream_each) THCState_setStream(state, getStreamFromPool(false, 0));
      return new_and_free;
    })};
  };
  commands["raw_current"] = timed([](long call) {
    void *block;
    OK(THCudaMalloc(state, &block, request_bytes(call)));
    OK(THCudaFree(state, block));
  });
  commands["record_stream"] = timed([side](long) {
    THCudaByteStorage *storage = THCudaByteStorage_newWithSize(state, 4096);
    THCudaByteStorage_recordStream(state, storage, side);
    THCudaByteStorage_free(state, storage);
  });
  commands["current_stream"] = timed([](long) { keep(THCState_getCurrentStream(state)); });
  commands["pool_stream"] = timed([](long) { keep(getStreamFromPool(false, -1)); });
  commands["guard"] = timed([side](long) {
    THCStream *previous = THCStream_exchange(side);
    THCStream_free(THCStream_exchange(previous));
    THCStream_free(previous);
  });
  commands["event"] = timed([side](long) {
    THCEvent *event = THCEvent_new(0);
    THCEvent_record(event, side);
    THCEvent_free(event);
  });
}

// What it costs the host to queue a call, in runs too short to fill the driver's queue.
template <class Call> static double ns_to_queue(Call call) {
  constexpr int CALLS_A_RUN = 100, RUNS = 21;
  std::vector<double> times;
  for (int run = 0; run < RUNS; ++run) {
    double start = now_ns();
    for (int i = 0; i < CALLS_A_RUN; ++i) call();
    times.push_back((now_ns() - start) / CALLS_A_RUN);
    THCStream_synchronize(nullptr);
  }
  std::sort(times.begin(), times.end());
  return times[RUNS / 2];
}

static void add_queued_calls(Commands &commands) {
  commands["queue"] = [side = getStreamFromPool(false, 0)](Arguments &arguments) {
    std::string call = arguments.next<std::string>();
    THCudaStorage *to = THCudaStorage_newWithSize(state, 256), *from = THCudaStorage_newWithSize(state, 256);
    THCStream *previous = THCStream_exchange(side);
    const std::map<std::string, std::function<void()>> calls = {
        {"fill", [&] { THCudaStorage_fill(state, to, 1); }},
        {"copy", [&] { THCudaStorage_copy(state, to, from); }},
        {"gemv", [&] { THCudaBlas_Sgemv(state, 'n', 16, 16, 1, from->data, 16, from->data, 1, 0, to->data, 1); }},
    };
    double time = ns_to_queue(calls.at(call));
    THCStream_free(THCStream_exchange(previous));
    THCStream_free(previous);
    THCudaStorage_free(state, to);
    THCudaStorage_free(state, from);
    return Reply{time};
  };
}

// Such a state makes the process a legacy program, whose cache keeps other rules.
static Reply plain_new_and_free(Arguments &arguments) {
  static THCState plain = {};
  THCudaInit(&plain);
  size_t bytes = arguments.next<size_t>();
  return Reply{ns_a_call([&](long) { THCudaByteStorage_free(&plain, THCudaByteStorage_newWithSize(&plain, bytes)); })};
}

int main() {
  state = THCState_getDefault();
  THCDevice_set(0);
  Thc allocator;
  Population population(allocator);

  Commands commands = allocator_commands(allocator);
  add_calls(commands);
  add_queued_calls(commands);
  commands["uncached"] = plain_new_and_free;
  add_busy_streams(commands, allocator);
  add_captures(commands, allocator);
  commands["limit"] = [](Arguments &arguments) {
    THCCachingAllocator_setLimit(0, arguments.next<size_t>());
    return Reply{};
  };
  commands["target"] = [](Arguments &arguments) {
    OPTIONAL(THCCachingAllocator_setTarget)(0, arguments.next<double>());
    return Reply{};
  };
  commands["miss"] = [&](Arguments &arguments) { return Reply{ns_a_miss(allocator, arguments.next<size_t>())}; };
  commands["free_memory"] = [](Arguments &) {
    size_t free_bytes, total_bytes;
    OK(THCudaMemGetInfo(state, &free_bytes, &total_bytes));
    // THC counts its own cache as free, which is of no use to another process.
    return Reply{std::max(0.0, double(free_bytes) - memory_stats().cached)};
  };
  commands["hold"] = [&](Arguments &arguments) {
    population.hold(arguments.next<size_t>());
    return Reply{};
  };
  commands["replace"] = [&](Arguments &arguments) { return Reply{population.ns_a_step(arguments.next<size_t>())}; };
  commands["grow"] = [](Arguments &arguments) {
    size_t bytes = arguments.next<size_t>();
    return grow(bytes, arguments.next<std::string>() == "room");
  };
  return serve(commands);
}
