// However a program ends, and whatever it frees on the way, it ends with its own status and nothing on stderr.
#include <pthread.h>

#include <initializer_list>
#include <thread>

#include "child.h"
#include "objects.h"

struct Holder {
  Objects objects = {};

  void fill() { objects = make_objects(); }

  void release() {
    if (objects.state != nullptr) free_objects(&objects);
    objects = {};
  }

  ~Holder() { release(); }
};

static Holder global;
static thread_local Holder perThread;
static Objects neverFreed;

static void releaseGlobal() { global.release(); }

TEST(objects_may_be_left_alive) {
  check_quiet_exit([] { neverFreed = make_objects(); });
}

TEST(a_static_destructor_frees_after_the_librarys_exit_hook) {
  check_quiet_exit([] { global.fill(); });
}

TEST(an_exit_handler_frees_before_the_librarys_exit_hook) {
  check_quiet_exit([] {
    global.fill();
    atexit(releaseGlobal);
  });
}

TEST(an_exit_handler_frees_in_driver_mode) {
  setenv("THC_ALLOCATOR", "driver", 1);
  check_quiet_exit([] {
    atexit(releaseGlobal);
    global.fill();
  });
}

TEST(an_exit_handler_frees_in_debug_mode) {
  setenv("THC_DEBUG", "on", 1);
  check_quiet_exit([] {
    atexit(releaseGlobal);
    global.fill();
  });
}

TEST(a_callers_own_free_still_runs_in_an_exit_handler) {
  check_quiet_exit([] {
    static int frees;
    static THCDeviceAllocator table;
    static Block *block;
    table.malloc = [](void *, void **pointer, size_t bytes, cudaStream_t) { return THCudaMalloc(nullptr, pointer, bytes); };
    table.free = [](void *, void *pointer) { return frees++, THCudaFree(nullptr, pointer); };
    // Registered first, so that it runs after the library's own hook.
    atexit([] { free_block(block), _exit(frees != 1); });
    block = THCudaIntStorage_newWithAllocator(nullptr, 1, &table, nullptr);
  });
}

TEST(an_exit_handler_can_still_work) {
  check_quiet_exit([] {
    use_stream(getStreamFromPool(false, 0));
    check_that_work_runs();
    atexit(check_that_work_runs);
  });
}

TEST(an_exit_handler_still_has_the_current_stream) {
  check_quiet_exit([] {
    static THCStream *chosen = getStreamFromPool(false, 0);
    use_stream(chosen);
    atexit([] { CHECK(THCStream_current(0) == chosen); });
  });
}

static void handleAnError() { CHECK_FAILS(THC_ERROR_ARGUMENT, "invalid size", THCudaStorage_newWithSize(nullptr, -1)); }

TEST(errors_can_be_handled_after_the_threads_own_data_has_gone) {
  check_quiet_exit([] {
    handleAnError();
    atexit(handleAnError);
  });
}

TEST(an_exit_handler_may_make_the_first_call) {
  check_quiet_exit([] { atexit([] { THCudaShutdown(THCState_getDefault()); }); });
}

TEST(thread_local_destructors_free_before_and_after_the_librarys) {
  check_quiet_exit([] {
    std::thread([] {
      perThread.release();
      perThread.fill();
    }).join();
    std::thread([] {
      check_that_work_runs();
      perThread.fill();
    }).join();
    CHECK_EQUAL(device_stats(0).allocated, 0);
    THCCachingAllocator_emptyCache();
    CHECK_EQUAL(device_stats(0).reserved, 0);
    perThread.fill();
  });
}

// These run after every thread-local destructor, and may be their thread's first use of the library.
TEST(a_thread_key_destructor_frees) {
  check_quiet_exit([] {
    pthread_key_t key;
    CHECK(pthread_key_create(&key, [](void *) { releaseGlobal(); }) == 0);
    for (bool usedBefore : {true, false}) {
      global.fill();
      std::thread([=] {
        if (usedBefore) check_that_work_runs();
        pthread_setspecific(key, &global);
      }).join();
      CHECK_EQUAL(device_stats(0).allocated, 0);
    }
  });
}

TEST(a_thread_may_end_with_the_last_reference_to_its_current_stream) {
  check_quiet_exit([] {
    THCStream *stream = new_stream();
    std::thread([=] {
      use_stream(stream);
      check_that_work_runs();
    }).join();
    CHECK_EQUAL(THCStream_refcount(stream), 1);
    use_stream(stream);
    THCStream_free(stream);
  });
}

TEST(work_may_still_be_queued) {
  check_quiet_exit([] {
    global.fill();
    write_late(global.objects.stream, global.objects.large);
  });
}

TEST(another_thread_may_be_the_one_that_exits) {
  check_quiet_exit([] {
    global.fill();
    std::thread([] { exit(0); }).join();
  });
}

TEST(an_error_with_no_handler_ends_with_its_message_alone) {
  hide_backend_notice();
  int status = run_in_child([] {
    global.fill();
    THCudaIntStorage_get(nullptr, global.objects.view, 2);
  });
  CHECK_EQUAL(status, 255);
  CHECK_CONTAINS(captured_stderr, "index out of bounds");
  CHECK(captured_one_line());
}
