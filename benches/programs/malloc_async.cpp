// cudaMallocAsync, from a pool that keeps what is freed. For comparison with the plain allocator, also cudaMalloc.
#include "busy.h"
#include "runtime_peer.h"

struct DriverPool : RuntimePeer {
  cudaMemPool_t pool = nullptr;

  void *allocate(size_t bytes, Stream stream) {
    void *block;
    return cudaMallocFromPoolAsync(&block, bytes, pool, stream) == cudaSuccess ? block : nullptr;
  }

  void release(void *block, size_t, Stream stream) { OK(cudaFreeAsync(block, stream)); }

  void reset(size_t) {
    OK(cudaDeviceSynchronize());
    if (pool) {
      OK(cudaMemPoolTrimTo(pool, 0));
      OK(cudaMemPoolDestroy(pool));
    }
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    unsigned long long keep_all = ~0ull;
    OK(cudaMemPoolCreate(&pool, &properties));
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
  }

  size_t peak_reserved_bytes() {
    unsigned long long bytes;
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemHigh, &bytes));
    return bytes;
  }
};

int main() {
  DriverPool allocator;
  allocator.reset(0);
  Commands commands = allocator_commands(allocator);
  add_busy_replay(commands, allocator);
  auto choose = [&allocator](unsigned number) { return allocator.stream(number); };
  commands["overlap"] = overlap_command(choose, [&allocator](size_t bytes, Stream stream) {
    auto free_block = [stream](void *block) { cudaFreeAsync(block, stream); };
    return std::unique_ptr<void, decltype(free_block)>(must_allocate(allocator, bytes, stream), free_block);
  });
  commands["uncached"] = [](Arguments &arguments) {
    size_t bytes = arguments.next<size_t>();
    return Reply{ns_a_call([bytes](long) {
      void *block;
      OK(cudaMalloc(&block, bytes));
      OK(cudaFree(block));
    })};
  };
  return serve(commands);
}
