// The runtime has exit handlers of its own, which run before or after the library's, by which started first.
#include "child.h"
#include "gpu.cuh"
#include "objects.h"

struct Holder {
  Objects objects = {};
  THCStream *wrapped = nullptr;
  Block *adopted = nullptr;

  void fill() {
    require_gpu();
    objects = make_objects();
    wrapped = THCStream_wrap(newRawStream(), 0);
    int *data;
    CHECK_CUDA(cudaMalloc(&data, MiB));
    adopted = THCudaIntStorage_newWithData(nullptr, data, MiB / 4);
    use_stream(wrapped);
    spin(wrapped->stream, LONG_WAIT_CYCLES);
    THCudaIntStorage_fill(nullptr, objects.large, 1);
  }

  void release() {
    if (wrapped == nullptr) return;
    free_block(adopted);
    THCStream_free(wrapped);
    free_objects(&objects);
    wrapped = nullptr;
  }

  ~Holder() { release(); }
};

static Holder global;
static thread_local Holder perThread;

static void releaseGlobal() { global.release(); }

TEST(a_static_destructor_frees_after_the_driver_has_gone) {
  check_quiet_exit([] { global.fill(); });
}

TEST(an_exit_handler_frees_before_the_driver_goes) {
  check_quiet_exit([] {
    global.fill();
    atexit(releaseGlobal);
  });
}

TEST(an_exit_handler_frees_between_the_librarys_and_the_runtimes) {
  check_quiet_exit([] {
    if (cudaSetDevice(0) != cudaSuccess) skip("needs a GPU");
    atexit(releaseGlobal);
    global.fill();
  });
}

TEST(an_exit_handler_frees_between_the_runtimes_and_the_librarys) {
  check_quiet_exit([] {
    require_gpu();
    check_that_work_runs();
    atexit(releaseGlobal);
    global.fill();
  });
}

TEST(thread_local_destructors_free) {
  check_quiet_exit([] {
    perThread.fill();
    onNewThread([] { perThread.fill(); });
  });
}

TEST(a_reset_just_before_exit_is_harmless) {
  check_quiet_exit([] {
    global.fill();
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_CUDA(cudaDeviceReset());
  });
}
