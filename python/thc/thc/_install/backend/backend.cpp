// libTHC as PyTorch's whole allocator. The pluggable one has no statistics, graphs or sharing.
//
// Private pools, which graphs and MemPool use, stay with PyTorch's own allocator, as torch.compile saves and restores
// their inner state. They count in the same statistics and towards the same limit.
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/util/ScopeExit.h>

#include <pthread.h>

#include <map>
#include <set>
#include <thread>

#include "ledger.hpp"
#include "libthc.hpp"

namespace thc_backend {

using c10::cuda::CUDAStream;
using Lock = std::lock_guard<std::mutex>;

static void release(void *address);

// A forked child cannot use CUDA, but may drop the tensors that it has inherited.
static bool is_forked = false;

// PyTorch never destroys its own streams. The id of anybody else's is its address.
static bool lives_for_ever(CUDAStream stream) { return stream.id() == 0 || stream.id() % 2 == 1; }

static DeviceIndex current_device() {
  // PyTorch puts off cudaSetDevice until a context is needed.
  c10::cuda::SetTargetDevice();
  return c10::cuda::current_device();
}

static bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (stream != nullptr) C10_CUDA_CHECK(cudaStreamIsCapturing(stream, &status));
  return status != cudaStreamCaptureStatusNone;
}

class Backend final : public CUDAAllocator {
 public:
  explicit Backend(CUDAAllocator *native) : native_(native) {}

  void init(int device_count) override {
    TORCH_CHECK(libthc::is_on_gpu(), "libTHC's host backend cannot be PyTorch's allocator: unset THC_BACKEND");
    native_->init(device_count);
    for (DeviceIndex device = 0; device < device_count; device++) {
      if (const double fraction = native_->getMemoryFraction(device); fraction < 1) setMemoryFraction(fraction, device);
    }
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
    device_count_ = device_count;
  }

  c10::DataPtr allocate(size_t bytes) override {
    if (!native_->isEnabled()) return native_->allocate(bytes);
    const DeviceIndex device = bytes == 0 ? c10::cuda::current_device() : current_device();
    void *address = take_on_current_stream(device, bytes);
    return {address, address, &release, c10::Device(c10::kCUDA, device)};
  }

  void *raw_alloc(size_t bytes) override { return bytes == 0 ? nullptr : take_on_current_stream(current_device(), bytes); }

  void *raw_alloc_with_stream(size_t bytes, cudaStream_t stream) override {
    return bytes == 0 ? nullptr : take({Owner::kLibTHC, current_device(), bytes, stream});
  }

  // For CuPy and Numba, which want a cudaError_t. PyTorch need not have started.
  int allocate_for_others(void **address, size_t bytes, cudaStream_t stream) {
    int device = 0;
    if (bytes == 0 || cudaGetDevice(&device) != cudaSuccess) return libthc::allocate(address, bytes, stream);
    return take_from_libthc(address, {Owner::kLibTHC, static_cast<DeviceIndex>(device), bytes, stream});
  }

  void raw_delete(void *address) override { give_back(address, true); }

  void give_back(void *address, bool by_pytorch) {
    if (address == nullptr || is_forked) return;
    const InFlight freeing(*this);
    const std::optional<Block> block = remove(address);
    if (block && block->owner == Owner::kNative) {
      native_->raw_delete(address);
      return settle(block->device);
    }
    if (block && by_pytorch) note_current_stream(address, *block);
    TORCH_CHECK(libthc::release(address) == 0 || block || !by_pytorch, "invalid device pointer: ", address);
  }

  void recordStream(const c10::DataPtr &data, CUDAStream stream) override {
    if (data.get() == nullptr || data.get_deleter() != &release) return;
    if (owner_of(data.get()) != Owner::kNative) {
      return libthc::record_stream(data.get(), stream, stream.device_index(), lives_for_ever(stream));
    }
    // It knows its blocks by their deleter.
    c10::DataPtr theirs(data.get(), data.get(), native_->raw_deleter(), data.device());
    native_->recordStream(theirs, stream);
    theirs.release_context();
  }

  void emptyCache(MempoolId_t pool) override {
    if (!initialized()) return;
    native_->emptyCache(pool);
    for (DeviceIndex device = 0; device < device_count_; device++) settle(device);
    if (pool == MempoolId_t{0, 0}) libthc::empty_cache();
  }

  double getMemoryFraction(DeviceIndex device) override {
    const Lock lock(mutex_);
    return account(device).fraction;
  }

  void setMemoryFraction(double fraction, DeviceIndex device) override {
    native_->setMemoryFraction(fraction, device);
    cudaDeviceProp properties;
    C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, device));
    {
      const Lock lock(mutex_);
      account(device).fraction = fraction, account(device).total = properties.totalGlobalMem;
    }
    fraction < 1 ? limit_libthc(device) : libthc::set_limit(device, 0);
  }

  DeviceStats getDeviceStats(DeviceIndex device) override {
    settle(device);
    const libthc::Figures ours = libthc::figures(device);
    DeviceStats stats = native_->getDeviceStats(device);
    const Lock lock(mutex_);
    Account &own = account(device);
    for (const size_t at : {kAll, kLarge}) {
      own.stats.reserved_bytes[at].peak = std::max<int64_t>(own.stats.reserved_bytes[at].peak, ours.peak_reserved);
    }
    const StatArray pooled = stats.allocation;
    stats.allocation = own.stats.allocation;
    for (size_t at = 0; at < pooled.size(); at++) move_to(stats.allocation[at], stats.allocation[at].current + pooled[at].current);
    stats.active = stats.allocation;
    stats.active_bytes = stats.allocated_bytes = own.stats.allocated_bytes;
    stats.requested_bytes = own.stats.requested_bytes;
    stats.reserved_bytes = own.stats.reserved_bytes;
    stats.num_ooms += own.stats.num_ooms;
    stats.num_device_alloc += ours.driver_allocations - own.stats.num_device_alloc;
    stats.num_alloc_retries += ours.host_waits - own.stats.num_alloc_retries;
    return stats;
  }

  void resetAccumulatedStats(DeviceIndex device) override {
    native_->resetAccumulatedStats(device);
    const libthc::Figures ours = libthc::figures(device);
    const Lock lock(mutex_);
    DeviceStats &stats = account(device).stats;
    account(device).for_each_figure([](auto &figure) { figure.reset_accumulated(); });
    // libTHC's counts go on, so these two keep where they stood.
    stats.num_device_alloc = ours.driver_allocations, stats.num_alloc_retries = ours.host_waits, stats.num_ooms = 0;
  }

  void resetPeakStats(DeviceIndex device) override {
    native_->resetPeakStats(device);
    libthc::reset_peaks(device);
    settle(device);
    const Lock lock(mutex_);
    account(device).for_each_figure([](auto &figure) { figure.reset_peak(); });
  }

  void recordHistory(bool is_on, CreateContextFn recorder, size_t most_entries, RecordContext when, bool clears,
                     const std::vector<std::string> &skipped) override {
    native_->recordHistory(is_on, recorder, most_entries, when, clears, skipped);
    const Lock lock(mutex_);
    history_.is_on = is_on, history_.most_entries = std::max<size_t>(most_entries, 1);
    history_.recorder = is_on ? recorder : nullptr, history_.when = is_on ? when : RecordContext::NEVER;
    history_.skipped.clear();
    for (const auto &name : skipped) history_.skipped.push_back(c10::CachingDeviceAllocator::parseTraceEntryAction(name));
    for (Account &own : accounts_) {
      if (!is_on || clears) own.trace.clear();
    }
  }

  SnapshotInfo snapshot(MempoolId_t pool, bool with_traces) override {
    SnapshotInfo taken = native_->snapshot(pool, with_traces);
    if (pool != MempoolId_t{0, 0}) return taken;
    std::vector<size_t> reserved;
    for (DeviceIndex device = 0; device < device_count_; device++) reserved.push_back(libthc::reserved(device));
    const Lock lock(mutex_);
    for (const auto &[address, block] : blocks_) {
      if (block.owner != Owner::kNative) taken.segments.push_back(segment_of(address, block));
    }
    for (DeviceIndex device = 0; device < device_count_; device++) {
      const Account &own = account(device);
      if (reserved[device] > own.from_libthc) {
        taken.segments.push_back(segment_of(nullptr, {Owner::kLibTHC, device, reserved[device] - own.from_libthc, nullptr}));
      }
      if (!with_traces || static_cast<size_t>(device) >= taken.device_traces.size()) continue;
      auto &trace = taken.device_traces[device];
      trace.insert(trace.end(), own.trace.begin(), own.trace.end());
      std::stable_sort(trace.begin(), trace.end(), [](auto &a, auto &b) { return a.time_.t_ < b.time_.t_; });
    }
    std::sort(taken.segments.begin(), taken.segments.end(), [](auto &a, auto &b) { return a.address < b.address; });
    return taken;
  }

  void attachOutOfMemoryObserver(OutOfMemoryObserver observer) override {
    native_->attachOutOfMemoryObserver(observer);
    const Lock lock(mutex_);
    observers_.push_back(std::move(observer));
  }

  void beginAllocateToPool(DeviceIndex device, MempoolId_t pool, std::function<bool(cudaStream_t)> filter) override {
    native_->beginAllocateToPool(device, pool, filter);
    // So that libTHC notices a capture there, and gives no memory back during it.
    const CUDAStream stream = c10::cuda::getCurrentCUDAStream(device);
    if (lives_for_ever(stream)) libthc::keep_stream(stream, device);
    const Lock lock(mutex_);
    filters_.emplace(PoolKey{device, pool}, std::move(filter));
    is_filtering_ = true;
  }

  void endAllocateToPool(DeviceIndex device, MempoolId_t pool) override {
    native_->endAllocateToPool(device, pool);
    const Lock lock(mutex_);
    if (const auto found = filters_.find({device, pool}); found != filters_.end()) filters_.erase(found);
    is_filtering_ = !filters_.empty();
  }

  void setUseOnOOM(DeviceIndex device, MempoolId_t pool, bool is_on) override {
    native_->setUseOnOOM(device, pool, is_on);
    const Lock lock(mutex_);
    lending_pools_.erase({device, pool});
    if (is_on) lending_pools_.insert({device, pool});
  }

  CheckpointDelta setCheckpointPoolState(DeviceIndex device, std::shared_ptr<AllocatorState> state) override {
    CheckpointDelta delta = native_->setCheckpointPoolState(device, std::move(state));
    for (void *address : delta.ptrs_freed) remove(address);
    for (c10::DataPtr &data : delta.dataptrs_allocd) adopt(data);
    settle(device);
    return delta;
  }

  void *getBaseAllocation(void *address, size_t *bytes) override {
    if (owner_of(address) == Owner::kNative) return native_->getBaseAllocation(address, bytes);
    return libthc::base_allocation(address, bytes);
  }

  ShareableHandle shareIpcHandle(void *address) override {
    const std::optional<Owner> owner = owner_of(address);
    TORCH_CHECK(owner, "only memory that this process's allocator gave can be shared with another: share a clone");
    if (owner == Owner::kNative) return native_->shareIpcHandle(address);
    // sharing.py fills it in.
    if (libthc::is_in_pages(address)) return {0, ""};
    char *base = static_cast<char *>(getBaseAllocation(address, nullptr));
    cudaIpcMemHandle_t handle;
    C10_CUDA_CHECK(cudaIpcGetMemHandle(&handle, base));
    return {static_cast<char *>(address) - base, std::string(handle.reserved, sizeof handle)};
  }

  void enablePeerAccess(DeviceIndex device, DeviceIndex peer) override {
    native_->enablePeerAccess(device, peer);
    libthc::grant_access(device, peer);
  }

  // Mapped memory belongs to no context, so without peer access the driver must be told the devices.
  cudaError_t memcpyAsync(void *to, int to_device, const void *from, int from_device, size_t bytes, cudaStream_t stream,
                          bool has_access) override {
    if (has_access || to_device == from_device) return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
    return cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, stream);
  }

  void cacheInfo(DeviceIndex device, size_t *largest) override { *largest = std::max(*largest, libthc::largest_free(device)); }
  bool initialized() override { return device_count_ > 0; }
  c10::DeleterFnPtr raw_deleter() const override { return &release; }
  std::string name() override { return "thc"; }

  // The rest is PyTorch's own.
  void copy_data(void *to, const void *from, size_t bytes) const override { native_->copy_data(to, from, bytes); }
  void enable(bool is_on) override { native_->enable(is_on); }
  bool isEnabled() const override { return native_->isEnabled(); }
  bool isHistoryEnabled() override { return native_->isHistoryEnabled(); }
  void recordAnnotation(const std::vector<std::pair<std::string, std::string>> &text) override { native_->recordAnnotation(text); }
  void pushCompileContext(std::string &text) override { native_->pushCompileContext(text); }
  void popCompileContext() override { native_->popCompileContext(); }
  void setUserMetadata(const std::string &text) override { native_->setUserMetadata(text); }
  std::string getUserMetadata() override { return native_->getUserMetadata(); }
  void attachAllocatorTraceTracker(AllocatorTraceTracker tracker) override { native_->attachAllocatorTraceTracker(tracker); }
  std::shared_ptr<void> getIpcDevPtr(std::string handle) override { return native_->getIpcDevPtr(std::move(handle)); }
  void createOrIncrefPool(DeviceIndex device, MempoolId_t pool, std::shared_ptr<CUDAAllocator> source) override {
    native_->createOrIncrefPool(device, pool, std::move(source));
  }
  void releasePool(DeviceIndex device, MempoolId_t pool) override { native_->releasePool(device, pool); }
  int getPoolUseCount(DeviceIndex device, MempoolId_t pool) override { return native_->getPoolUseCount(device, pool); }
  void setNoSplit(DeviceIndex device, MempoolId_t pool) override { native_->setNoSplit(device, pool); }
  std::vector<StreamSegmentSize> getExpandableSegmentSizes(DeviceIndex device) override {
    return native_->getExpandableSegmentSizes(device);
  }
  bool checkPoolLiveAllocations(DeviceIndex device, MempoolId_t pool, const std::unordered_set<void *> &live) override {
    return native_->checkPoolLiveAllocations(device, pool, live);
  }
  std::shared_ptr<AllocatorState> getCheckpointState(DeviceIndex device, MempoolId_t pool) override {
    return native_->getCheckpointState(device, pool);
  }

  // What later versions have added.
#ifdef HAS_markCaptureBegin
  void markCaptureBegin(DeviceIndex device) override { native_->markCaptureBegin(device); }
  void markCaptureEnd(DeviceIndex device) override { native_->markCaptureEnd(device); }
#endif
#ifdef HAS_isCaptureContext
  bool isCaptureContext(DeviceIndex device) override { return native_->isCaptureContext(device); }
#endif
#ifdef HAS_attachOomRejectionObserver
  void attachOomRejectionObserver(OomRejectionObserver observer) override { native_->attachOomRejectionObserver(observer); }
#endif
#ifdef HAS_supportsUserMetadata
  bool supportsUserMetadata() override { return native_->supportsUserMetadata(); }
#endif
#ifdef HAS_getContextForPointer
  Context getContextForPointer(const void *address) override {
    if (Context pooled = native_->getContextForPointer(address)) return pooled;
    const Lock lock(mutex_);
    for (const auto &[start, block] : blocks_) {
      if (start <= address && address < static_cast<const char *>(start) + block.bytes()) return block.context;
    }
    return nullptr;
  }
#endif
#ifdef HAS_annotateMemory
  void annotateMemory(const void *address, const std::string &text) override {
    if (owner_of(address) == Owner::kNative) return native_->annotateMemory(address, text);
    const Context context = history_.gather(RecordContext::ALLOC);
    const Lock lock(mutex_);
    const auto found = blocks_.find(address);
    TORCH_CHECK(found != blocks_.end(), "invalid device pointer: ", address);
    if (history_.is_on) history_.note(account(found->second.device), TraceEntry::ANNOTATE, address, found->second, context, text);
  }
#endif
#ifdef HAS_allocateWithAddress
  c10::DataPtr allocateWithAddress(size_t bytes, void *address) override {
    c10::DataPtr data = native_->allocateWithAddress(bytes, address);
    adopt(data);
    return data;
  }
#endif
#ifdef HAS_restoreExpandableSegment
  void restoreExpandableSegment(DeviceIndex device, cudaStream_t stream, MempoolId_t pool, bool is_small, size_t address,
                                size_t reserved, size_t segment_bytes, Expandable_Segments_Handle_Type kind,
                                const std::vector<std::pair<size_t, size_t>> &mapped) override {
    native_->restoreExpandableSegment(device, stream, pool, is_small, address, reserved, segment_bytes, kind, mapped);
  }
#endif

 private:
  using PoolKey = std::pair<DeviceIndex, MempoolId_t>;

  // Lives while libTHC and the ledger may disagree about a block.
  struct InFlight {
    explicit InFlight(Backend &owner) : owner(owner) { owner.calls_begun_++; }
    ~InFlight() { owner.calls_ended_++; }
    Backend &owner;
  };

  Account &account(DeviceIndex device) {
    TORCH_CHECK(device >= 0, "Invalid device argument ", int{device});
    if (accounts_.size() <= static_cast<size_t>(device)) accounts_.resize(device + 1);
    return accounts_[device];
  }

  std::optional<Owner> owner_of(const void *address) {
    const Lock lock(mutex_);
    const auto found = blocks_.find(address);
    return found == blocks_.end() ? std::nullopt : std::optional(found->second.owner);
  }

  bool is_for_pool(const Block &block) {
    if (!is_filtering_) return false;
    const Lock lock(mutex_);
    const auto takes = [&](auto &filter) { return filter.first.first == block.device && filter.second(block.stream); };
    return std::any_of(filters_.begin(), filters_.end(), takes);
  }

  void *take_on_current_stream(DeviceIndex device, size_t bytes) {
    if (bytes == 0) return nullptr;
    const CUDAStream current = c10::cuda::getCurrentCUDAStream(device);
    const cudaStream_t stream = current;
    if (lives_for_ever(current)) libthc::keep_stream(stream, device);
    return take({Owner::kLibTHC, device, bytes, stream});
  }

  void *take(const Block &block) {
    TORCH_CHECK_WITH(OutOfMemoryError, block.requested < size_t{1} << 60,
                     "CUDA out of memory. Tried to allocate more than 1EB memory.");
    if (is_for_pool(block)) return take_from_pool(block);
    void *address = nullptr;
    const int code = take_from_libthc(&address, block);
    if (code == cudaErrorMemoryAllocation) return borrow_or_refuse(block);
    TORCH_CHECK(code == cudaSuccess, libthc::last_error());
    return address;
  }

  int take_from_libthc(void **address, Block block) {
    block.context = history_.gather(RecordContext::STATE);
    int code = try_libthc(address, block);
    if (code == cudaErrorMemoryAllocation && initialized() && !is_filtering_) {
      // These free the shared tensors that other processes have let go.
      auto *callbacks = c10::FreeCudaMemoryCallbacksRegistry();
      for (const auto &key : callbacks->Keys()) callbacks->Create(key)->Execute();
      native_->emptyCache();
      settle(block.device);
      libthc::forget_error();
      code = try_libthc(address, block);
    }
    return code;
  }

  int try_libthc(void **address, const Block &block) {
    const InFlight allocating(*this);
    const int code = libthc::allocate(address, block.requested, block.stream);
    if (code == cudaSuccess) add(*address, block);
    return code;
  }

  void *take_from_pool(Block block) {
    const auto attempt = [&] {
      limit_pools(block.device);
      return native_->raw_alloc_with_stream(block.requested, block.stream);
    };
    void *address = nullptr;
    try {
      address = attempt();
    } catch (const c10::OutOfMemoryError &) {
      libthc::empty_cache();
      address = attempt();
    }
    block.owner = Owner::kNative;
    add(address, block);
    settle(block.device);
    return address;
  }

  // PyTorch's own search of the pools that offer their memory passes over expandable segments.
  void *borrow_or_refuse(const Block &block) {
    std::unique_lock<std::mutex> lock(mutex_);
    const std::set<PoolKey> pools = lending_pools_;
    lock.unlock();
    const auto is_this_thread = [id = std::this_thread::get_id()](cudaStream_t) { return id == std::this_thread::get_id(); };
    for (const PoolKey &key : pools) {
      if (key.first != block.device) continue;
      native_->beginAllocateToPool(key.first, key.second, is_this_thread);
      const auto leave = c10::make_scope_exit([&] {
        native_->endAllocateToPool(key.first, key.second);
        native_->releasePool(key.first, key.second);
      });
      try {
        return take_from_pool(block);
      } catch (const c10::OutOfMemoryError &) {
        // The next one may have room.
      }
    }
    refuse(block);
  }

  void adopt(c10::DataPtr &data) {
    if (data.compare_exchange_deleter(native_->raw_deleter(), &release)) {
      add(data.get(), {Owner::kNative, data.device().index(), 0, nullptr});
    }
  }

  [[noreturn]] void refuse(const Block &block) {
    const std::string reason = libthc::last_error();
    const Context context = history_.gather(RecordContext::ALLOC);
    const auto [free, total] = getMemoryInfo(block.device);
    std::unique_lock<std::mutex> lock(mutex_);
    Account &own = account(block.device);
    own.stats.num_ooms++;
    if (history_.is_on) history_.note(own, TraceEntry::OOM, reinterpret_cast<void *>(free), block, context, getUserMetadata());
    const auto observers = observers_;
    const size_t allowed = own.fraction * total;
    lock.unlock();
    for (const auto &observer : observers) observer(block.device, block.bytes(), allowed, free);
    TORCH_CHECK_WITH(OutOfMemoryError, false, "CUDA out of memory. Tried to allocate ",
                     c10::CachingAllocator::format_size(block.bytes()), ". ", reason);
  }

  void add(void *address, Block block) {
    std::unique_lock<std::mutex> lock(mutex_);
    blocks_.insert_or_assign(address, block);
    count(std::move(lock), address, block, 1, block.context);
  }

  std::optional<Block> remove(void *address) {
    const Context context = history_.gather(RecordContext::ALL);
    std::unique_lock<std::mutex> lock(mutex_);
    auto entry = blocks_.extract(address);
    if (!entry) return std::nullopt;
    count(std::move(lock), address, entry.mapped(), -1, context ? context : entry.mapped().context);
    return std::move(entry.mapped());
  }

  // `sign` is 1 for an allocation, and -1 for a free.
  void count(std::unique_lock<std::mutex> lock, void *address, const Block &block, int sign, const Context &context) {
    if (block.owner == Owner::kNative) return;
    Account &own = account(block.device);
    own.count(block, sign);
    if (history_.is_on) {
      history_.note(own, sign > 0 ? TraceEntry::ALLOC : TraceEntry::FREE_REQUESTED, address, block, context, getUserMetadata());
      if (sign < 0) history_.note(own, TraceEntry::FREE_COMPLETED, address, block, context, getUserMetadata());
    }
    // With nothing reserved elsewhere, libTHC's own peak is the whole.
    const bool is_profiled = c10::memoryProfilingEnabled();
    if (!is_profiled && (sign < 0 || own.pools_reserved == 0)) return;
    lock.unlock();
    const size_t reserved = libthc::reserved(block.device);
    lock.lock();
    own.count_reserved(reserved);
    if (!is_profiled) return;
    c10::reportMemoryUsageToProfiler(address, sign * static_cast<int64_t>(block.bytes()), own.stats.allocated_bytes[kAll].current,
                                     own.stats.reserved_bytes[kAll].current, c10::Device(c10::kCUDA, block.device));
  }

  // Brings in the figures that change without our knowing.
  void settle(DeviceIndex device) {
    const DeviceStats pools = native_->getDeviceStats(device);
    const uint64_t calls_ended = calls_ended_;
    const size_t allocated = libthc::allocated(device), reserved = libthc::reserved(device);
    std::unique_lock<std::mutex> lock(mutex_);
    Account &own = account(device);
    const bool was_quiet = calls_begun_ == calls_ended;
    const size_t foreign = was_quiet ? allocated - std::min(allocated, own.from_libthc) : own.foreign;
    own.count_others(foreign, pools.allocated_bytes[kAll].current);
    own.pools_reserved = pools.reserved_bytes[kAll].current;
    own.count_reserved(reserved);
    const bool limit_moves = own.fraction < 1 && own.pools_reserved != own.left_out_of_limit;
    lock.unlock();
    if (limit_moves) limit_libthc(device);
  }

  // Each allocator may have what the other leaves of the limit.
  void limit_libthc(DeviceIndex device) {
    std::unique_lock<std::mutex> lock(mutex_);
    Account &own = account(device);
    own.left_out_of_limit = own.pools_reserved;
    const double room = own.fraction * own.total - own.left_out_of_limit;
    lock.unlock();
    libthc::set_limit(device, std::max(room, 1.0));
  }

  void limit_pools(DeviceIndex device) {
    const size_t reserved = libthc::reserved(device);
    std::unique_lock<std::mutex> lock(mutex_);
    const Account &own = account(device);
    if (own.fraction >= 1) return;
    const double room = own.fraction - static_cast<double>(reserved) / own.total;
    lock.unlock();
    native_->setMemoryFraction(std::max(room, 0.0), device);
  }

  // PyTorch gives a freed block only to its own stream again, and programs rely on that: they use it on the current
  // stream, and order just those two. libTHC may give it to a third, so it must know.
  void note_current_stream(void *address, const Block &block) noexcept {
    try {
      const CUDAStream current = c10::cuda::getCurrentCUDAStream(block.device);
      if (current.stream() == block.stream || is_capturing(current)) return;
      libthc::record_stream(address, current, block.device, lives_for_ever(current));
    } catch (const std::exception &) {
      // The device has failed, or the process is forked or exiting. Nothing will be allocated again.
    }
  }

  CUDAAllocator *const native_;
  std::atomic<int> device_count_{0};
  std::atomic<uint64_t> calls_begun_{0}, calls_ended_{0};
  std::atomic<bool> is_filtering_{false};
  // For all below. libTHC is never called with it, as any call may run deleters that come back here.
  std::mutex mutex_;
  std::unordered_map<const void *, Block> blocks_;
  std::deque<Account> accounts_;
  History history_;
  std::multimap<PoolKey, std::function<bool(cudaStream_t)>> filters_;
  std::set<PoolKey> lending_pools_;
  std::vector<OutOfMemoryObserver> observers_;
};

// Never destroyed, as tensors are freed until the process ends.
static Backend *backend = nullptr;

static void release(void *address) { backend->raw_delete(address); }

// Gives ctypes the message of an exception, or else NULL.
template <class Call>
static const char *refusal_of(Call call) {
  static thread_local std::string message;
  try {
    call();
    return nullptr;
  } catch (const c10::Error &error) {
    message = error.what_without_backtrace();
  } catch (const std::exception &error) {
    message = error.what();
  }
  return message.c_str();
}

}  // namespace thc_backend

using namespace thc_backend;

// `device_count` is 0 unless PyTorch has started CUDA.
extern "C" const char *thc_install(int expandable, int device_count) {
  return refusal_of([&] {
    if (backend != nullptr) return;
    TORCH_CHECK(get()->name() == "native", "PyTorch already has another allocator, ", get()->name());
    // The pools get the same kind of memory as the rest, unless the user has chosen.
    const std::string settings = c10::CachingAllocator::getAllocatorSettings();
    if (expandable && settings.find("expandable_segments") == std::string::npos) {
      c10::CachingAllocator::setAllocatorSettings(settings + (settings.empty() ? "" : ",") + "expandable_segments:True");
    }
    auto ours = std::make_unique<Backend>(get());
    if (device_count > 0) ours->init(device_count);
    allocator = backend = ours.release();
    c10::SetAllocator(c10::kCUDA, backend, 0);
  });
}

// The THCDeviceAllocator through which CuPy's and Numba's blocks get into the ledger.
extern "C" void *thc_blocks() {
  return libthc::new_table(
      [](void *, void **address, size_t bytes, cudaStream_t stream) {
        int code = cudaErrorUnknown;
        refusal_of([&] { code = backend->allocate_for_others(address, bytes, stream); });
        return code;
      },
      [](void *, void *address) { return refusal_of([&] { backend->give_back(address, false); }) ? 1 : 0; });
}
