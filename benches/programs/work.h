// A kernel that keeps its stream busy. Every contender launches it by this one driver call, and needs no nvcc for it.
#pragma once
#include <dlfcn.h>

#include <cstdint>

#include "serve.h"
#include "timing.h"
#include "trace.h"

template <class Function> Function *driver_function(const char *name) {
  static void *library = dlopen("libcuda.so.1", RTLD_NOW);
  void *address = library ? dlsym(library, name) : nullptr;
  if (!address) throw std::runtime_error(std::string("no CUDA driver with ") + name + " was found");
  return reinterpret_cast<Function *>(address);
}

template <class... Values> void call_driver(const char *name, Values... values) {
  require_success(driver_function<int(Values...)>(name)(values...), name);
}

class Work {
 public:
  // The first call loads the kernel, and needs the device's context to be current.
  static const Work &get() {
    static const Work work;
    return work;
  }

  void launch(Stream stream, uint64_t ns) const {
    void *parameters[] = {&ns};
    OK(launch_kernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, nullptr));
  }

  void finish() const { call_driver("cuCtxSynchronize"); }

  // Nanoseconds to queue some work and finish it. The GPU has left any other process before the clock starts.
  template <class Queue> double time(Queue queue) const {
    launch(nullptr, 0);
    finish();
    double start = now_ns();
    queue();
    finish();
    return now_ns() - start;
  }

 private:
  // One thread watches the clock, so the kernels of all streams can run at once.
  static constexpr const char *SOURCE = R"(
.version 6.0
.target sm_50
.address_size 64
.visible .entry work(.param .u64 ns)
{
  .reg .u64 %end, %now;
  .reg .pred %early;
  ld.param.u64 %end, [ns];
  mov.u64 %now, %globaltimer;
  add.u64 %end, %end, %now;
AGAIN:
  mov.u64 %now, %globaltimer;
  setp.lt.u64 %early, %now, %end;
  @%early bra AGAIN;
  ret;
}
)";

  using Launch = int(void *kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned shared_bytes,
                     Stream, void **parameters, void **extra);
  Launch *launch_kernel = driver_function<Launch>("cuLaunchKernel");
  void *kernel = nullptr;

  Work() {
    void *module = nullptr;
    call_driver("cuModuleLoadData", &module, SOURCE);
    call_driver("cuModuleGetFunction", &kernel, module, "work");
    launch(nullptr, 0);
    finish();
  }
};
