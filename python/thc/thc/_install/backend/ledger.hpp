// The live blocks, and what PyTorch reports of them: statistics, and the history of their allocation.
#pragma once

#include <c10/cuda/CUDACachingAllocator.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <unordered_map>

namespace thc_backend {

using namespace c10::cuda::CUDACachingAllocator;
using c10::DeviceIndex;
using c10::MempoolId_t;
using c10::CachingAllocator::StatArray;
using Context = std::shared_ptr<c10::GatheredContext>;

constexpr size_t kUnitBytes = 512, kSmallBytes = 1 << 20;
// Positions in a StatArray.
constexpr size_t kAll = 0, kSmall = 1, kLarge = 2;

enum class Owner {
  kLibTHC,
  // A private pool. PyTorch's own allocator has it, and counts it.
  kNative,
};

struct Block {
  Owner owner;
  DeviceIndex device;
  size_t requested;
  cudaStream_t stream;
  Context context = nullptr;

  size_t bytes() const { return (requested + kUnitBytes - 1) / kUnitBytes * kUnitBytes; }
};

// Moves a figure to a new value by way of its counters.
inline void move_to(c10::CachingAllocator::Stat &stat, int64_t value) {
  value > stat.current ? stat.increase(value - stat.current) : stat.decrease(stat.current - value);
}

struct Account {
  DeviceStats stats;
  size_t from_libthc = 0;
  // What is in `stats` but in no block of ours: libTHC's other users', and the private pools'.
  size_t foreign = 0, pooled = 0, pools_reserved = 0;
  double fraction = 1;
  size_t total = 0, left_out_of_limit = 0;
  std::deque<TraceEntry> trace;

  void count(const Block &block, int sign) {
    from_libthc += sign * block.bytes();
    for (const size_t at : {kAll, block.bytes() <= kSmallBytes ? kSmall : kLarge}) {
      move_to(stats.allocation[at], stats.allocation[at].current + sign);
      move_to(stats.allocated_bytes[at], stats.allocated_bytes[at].current + sign * block.bytes());
      move_to(stats.requested_bytes[at], stats.requested_bytes[at].current + sign * block.requested);
    }
  }

  void count_others(size_t now_foreign, size_t now_pooled) {
    const int64_t change = (now_foreign + now_pooled) - (foreign + pooled);
    foreign = now_foreign, pooled = now_pooled;
    for (StatArray *figure : {&stats.allocated_bytes, &stats.requested_bytes}) {
      for (const size_t at : {kAll, kLarge}) move_to((*figure)[at], (*figure)[at].current + change);
    }
  }

  void count_reserved(size_t by_libthc) {
    for (const size_t at : {kAll, kLarge}) move_to(stats.reserved_bytes[at], by_libthc + pools_reserved);
  }

  template <class Change>
  void for_each_figure(Change change) {
    for (StatArray *figure : {&stats.allocation, &stats.allocated_bytes, &stats.requested_bytes, &stats.reserved_bytes}) {
      std::for_each(figure->begin(), figure->end(), change);
    }
  }
};

struct History {
  bool is_on = false;
  size_t most_entries = 0;
  std::vector<TraceEntry::Action> skipped;
  // These two are read without the lock, because a recorder takes Python's.
  std::atomic<CreateContextFn> recorder{nullptr};
  std::atomic<RecordContext> when{RecordContext::NEVER};

  Context gather(RecordContext least) const {
    const CreateContextFn record = recorder;
    return record && when >= least ? record() : nullptr;
  }

  void note(Account &account, TraceEntry::Action action, const void *address, const Block &block, Context context,
            const std::string &metadata) const {
    if (std::find(skipped.begin(), skipped.end(), action) != skipped.end()) return;
    account.trace.emplace_back(action, block.device, reinterpret_cast<size_t>(address), block.requested, block.stream,
                               MempoolId_t{0, 0}, 0, when >= RecordContext::ALLOC ? std::move(context) : nullptr, "",
                               metadata);
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    account.trace.back().time_.t_ = std::chrono::duration_cast<std::chrono::microseconds>(now).count();
    if (account.trace.size() > most_entries) account.trace.pop_front();
  }
};

// libTHC does not list its segments, so each block stands for one. At address 0 it stands for idle memory.
inline SegmentInfo segment_of(const void *address, const Block &block) {
  SegmentInfo segment;
  const bool is_live = address != nullptr;
  segment.device = block.device;
  segment.address = reinterpret_cast<size_t>(address);
  segment.stream = block.stream;
  segment.is_large = block.bytes() > kSmallBytes;
  segment.total_size = block.bytes();
  segment.requested_size = is_live ? block.requested : 0;
  segment.allocated_size = segment.active_size = is_live ? block.bytes() : 0;
  segment.blocks.push_back({block.bytes(), segment.requested_size, 0, is_live, is_live, block.context});
  return segment;
}

}  // namespace thc_backend
