/* The memory target: busy streams share memory, and neither the host nor any request pays for it. */
#include <math.h>

#include "blocks.h"
#include "states.h"

enum { STREAMS = 6 };
#define TASK_BYTES (48 * MiB)

/* Queues a task on each of several streams that cannot run yet. Each must find its own value in its block. */
static uint64_t reserved_for_tasks_side_by_side(void) {
  THCStream *streams[STREAMS];
  Block *results[STREAMS];
  Gate *gate;
  uint64_t reserved;
  FAIL_IF_STUCK();
  for (int index = 0; index < STREAMS; index++) streams[index] = getStreamFromPool(false, 0);
  check_that_work_runs();
  gate = gate_close(streams[0]);
  for (int index = 0; index < STREAMS; index++) {
    Block *task, *tail;
    use_stream(streams[index]);
    THC_sleep(NULL, (STREAMS - index) * 1000000);
    THCStream_waitStream(streams[index], streams[0]);
    task = new_filled(TASK_BYTES, index);
    tail = THCudaIntStorage_newView(NULL, task, task->size - 256, 256);
    THCudaIntStorage_copy(NULL, results[index] = new_block(KiB), tail);
    free_block(tail), free_block(task);
  }
  reserved = device_stats(0).peakReserved;
  CHECK_EQUAL(THCCachingAllocator_hostWaits(0), 0);
  gate_open(gate);
  THCDevice_synchronize(0);
  for (int index = 0; index < STREAMS; index++) {
    CHECK_EQUAL(count_wrong(results[index], index), 0);
    free_block(results[index]);
  }
  return reserved;
}

TEST(with_no_target_no_stream_waits_for_another) {
  THCCachingAllocator_setTarget(0, 1.5);
  THCCachingAllocator_setTarget(0, 0);
  CHECK_AT_MOST(STREAMS * TASK_BYTES, reserved_for_tasks_side_by_side());
  CHECK_EQUAL(THCCachingAllocator_streamWaits(0), 0);
}

TEST(with_a_target_busy_streams_hand_their_memory_on) {
  THCCachingAllocator_setTarget(0, 1.5);
  CHECK_AT_MOST(reserved_for_tasks_side_by_side(), 2 * TASK_BYTES);
  CHECK_AT_MOST(STREAMS / 2, THCCachingAllocator_streamWaits(0));
}

TEST(the_setting_is_the_same_as_the_call) {
  setenv("THC_MEMORY_TARGET", "1.5x", 1);
  CHECK_AT_MOST(reserved_for_tasks_side_by_side(), 2 * TASK_BYTES);
}

TEST(a_target_refuses_nothing) {
  Block *blocks[8];
  THCCachingAllocator_setTarget(0, 1);
  for (size_t index = 0; index < 8; index++) blocks[index] = new_block(24 * MiB);
  for (size_t index = 0; index < 8; index += 2) free_block(blocks[index]);
  for (size_t index = 0; index < 8; index += 2) CHECK((blocks[index] = new_block(26 * MiB)) != NULL);
  CHECK_EQUAL(THCCachingAllocator_hostWaits(0), 0);
  for (size_t index = 0; index < 8; index++) free_block(blocks[index]);
}

TEST(a_target_gives_a_plain_state_the_cache) {
  THCState *plain;
  THCudaByteStorage *first, *second;
  unsetenv("THC_ALLOCATOR");
  setenv("THC_MEMORY_TARGET", "2", 1);
  plain = new_classic_state(false);
  first = THCudaByteStorage_newWithSize(plain, KiB), second = THCudaByteStorage_newWithSize(plain, KiB);
  CHECK_EQUAL(device_stats(0).driverAllocations, 1);
  THCudaByteStorage_free(plain, first), THCudaByteStorage_free(plain, second);
  end_state(plain);
}

TEST(a_ratio_that_no_cache_could_keep_is_refused) {
  const double ratios[] = {0.5, -1, INFINITY, NAN};
  for (int index = 0; index < 4; index++) CHECK_REFUSED("invalid target", THCCachingAllocator_setTarget(0, ratios[index]));
}
