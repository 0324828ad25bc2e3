/* States, their indexed streams, scratch space and peer access, and the current device. */
#include "child.h"
#include "ints.h"
#include "states.h"
#include "streams.h"

/* From the THC::state archive. */
extern THCState *state;

TEST(a_zeroed_state_by_value_can_be_started_again) {
  struct {
    THCState state;
    long behind;
  } held = {.behind = 77};
  for (int round = 0; round < 2; round++) {
    THCudaInit(&held.state);
    CHECK(held.state.numDevices == THCDevice_count() && held.state.cudaHostAllocator == &THCudaHostAllocator);
    CHECK(held.state.cudaUVAAllocator == &THCUVAAllocator);
    CHECK(held.state.cudaDeviceAllocator != NULL && THCState_getNumStreams(&held.state) == 0);
    THCState_reserveStreams(&held.state, 2, 1);
    CHECK(THCState_getDeviceScratchSpace(&held.state, 0, 2) != NULL);
    THCudaShutdown(&held.state);
    CHECK(held.behind == 77 && device_stats(0).reserved == 0);
  }
}

TEST(the_archives_state_and_null_are_the_default_state) {
  THCudaStorage *storage = THCudaStorage_newWithSize1(state, 2.5f);
  CHECK(THCudaStorage_get(state, storage, 0) == 2.5f && state->numDevices == THCDevice_count());
  CHECK(state == THCState_getDefault());
  THCState_reserveStreams(NULL, 3, 0);
  THCState_free(state);
  CHECK_EQUAL(THCState_getNumStreams(state), 3);
  THCudaStorage_free(state, storage);
}

TEST(each_classic_state_has_its_own_current_and_indexed_streams) {
  THCState *first = THCState_alloc(), *second = THCState_alloc();
  cudaStream_t two;
  THCudaInit(first), THCudaInit(second);
  THCState_reserveStreams(first, 2, 1), THCState_reserveStreams(second, 2, 0);
  THCState_setCurrentStreamIndex(first, 2);
  two = THCState_getDeviceStream(first, 0, 2);
  CHECK(two && two != THCState_getDeviceStream(second, 0, 2) && THCState_getDeviceStream(first, 0, 0) == NULL);
  CHECK(THCState_getCurrentStream(second) == NULL && THCState_getCurrentStream(NULL) == NULL);
  CHECK(THCState_getCurrentStreamIndex(first) == 2 && THCState_getCurrentStreamIndex(second) == 0);
  CHECK_EQUAL(THCStream_flags(NULL), cudaStreamNonBlocking);
  THCState_reserveStreams(first, 1, 0), THCState_reserveStreams(first, 5, 0);
  CHECK(THCState_getNumStreams(first) == 5 && THCState_getDeviceStream(first, -1, 2) == two);
  CHECK_REFUSED("6 is not a valid stream", THCState_setCurrentStreamIndex(first, 6));
  CHECK(THCState_getCurrentStream(first) == two);
  THCudaShutdown(first), THCState_free(first);
  THCudaIntStorage_free(NULL, new_ints(4, 1));
  THCState_setCurrentStreamIndex(second, 1);
  CHECK_EQUAL(THCStream_flags(NULL), cudaStreamDefault);
  THCudaShutdown(second), THCState_free(second);
}

TEST(a_classic_states_stream_moves_only_its_own_work) {
  THCState *chooser = new_classic_state(true), *other = new_classic_state(true);
  THCStream *chosen = new_stream();
  THCudaIntStorage *ints = THCudaIntStorage_newWithSize1(other, 1);
  Gate *gate;
  FAIL_IF_STUCK();
  THCState_setStream(chooser, chosen);
  gate = gate_close(chosen);
  THCudaIntStorage_fill(other, ints, 2);
  CHECK(THCudaIntStorage_get(other, ints, 0) == 2 && THCState_getCurrentDeviceScratchSpace(other) != NULL);
  CHECK(THCState_getStream(chooser) == chosen && THCState_getStream(other) == THCStream_defaultStream(0));
  gate_open(gate);
  THCudaIntStorage_free(other, ints);
  end_state(chooser), end_state(other);
  CHECK_EQUAL(THCStream_refcount(chosen), 1);
  THCStream_free(chosen);
}

TEST(a_classic_states_stream_ends_with_it) {
  THCState *first = new_classic_state(true), *second;
  THCState_setStream(first, getStreamFromPool(false, 0));
  end_state(first);
  second = new_classic_state(true);
  CHECK(THCState_getCurrentStream(second) == NULL && THCStream_stream(NULL) == NULL);
  end_state(second);
}

TEST(a_guard_serves_all_states_and_gives_each_its_stream_back) {
  THCState *first = new_classic_state(true), *second = new_classic_state(true);
  THCStream *own = getStreamFromPool(false, 0), *guarded = getStreamFromPool(false, 0), *before;
  THCState_setStream(first, own);
  before = THCStream_exchange(guarded);
  CHECK(THCState_getStream(first) == guarded && THCState_getStream(second) == guarded);
  use_stream(before);
  CHECK(THCState_getStream(first) == own && THCState_getStream(second) == THCStream_defaultStream(0));
  end_state(first), end_state(second);
}

TEST(nested_guards_and_choices_under_them_leave_each_state_its_stream) {
  THCState *first = new_classic_state(true), *second = new_classic_state(true);
  THCStream *own = getStreamFromPool(false, 0), *guarded = getStreamFromPool(false, 0), *outer, *inner;
  THCState_setStream(first, own);
  outer = THCStream_exchange(own), inner = THCStream_exchange(guarded);
  THCState_setStream(first, getStreamFromPool(false, 0));
  CHECK(THCState_getStream(second) == guarded);
  THCState_setStream(first, guarded);
  use_stream(inner);
  CHECK(THCState_getStream(second) == own);
  use_stream(outer);
  CHECK(THCState_getStream(first) == own && THCState_getStream(second) == THCStream_defaultStream(0));
  end_state(first), end_state(second);
}

TEST(a_refusal_of_a_peer_lasts_while_any_state_that_made_it_does) {
  THCState *first, *second;
  require_two_devices();
  first = new_classic_state(true), second = new_classic_state(true);
  THCState_setPeerToPeerAccess(first, 0, 1, 0), THCState_setPeerToPeerAccess(second, 0, 1, 0);
  end_state(second);
  CHECK(!THCState_getPeerToPeerAccess(first, 0, 1));
  end_state(first);
}

TEST(each_indexed_stream_has_scratch_space_of_its_own) {
  size_t bytes = THCState_getCurrentDeviceScratchSpaceSize(state);
  THCudaByteStorage *spaces[3];
  CHECK(bytes > 0 && bytes == THCState_getDeviceScratchSpaceSize(state, 0));
  THCState_reserveStreams(state, 2, 0);
  for (int index = 0; index < 3; index++) {
    THCState_setCurrentStreamIndex(state, index);
    spaces[index] = THCudaByteStorage_newWithData(state, THCState_getCurrentDeviceScratchSpace(state), bytes);
    CHECK(spaces[index]->data == THCState_getDeviceScratchSpace(state, 0, index));
    THCudaByteStorage_clearFlag(state, spaces[index], TH_STORAGE_FREEMEM);
    THCudaByteStorage_fill(state, spaces[index], (unsigned char)index);
  }
  for (int index = 0; index < 3; index++) {
    CHECK_EQUAL(THCudaByteStorage_get(state, spaces[index], 0), index);
    CHECK_EQUAL(THCudaByteStorage_get(state, spaces[index], bytes - 1), index);
    THCudaByteStorage_free(state, spaces[index]);
  }
  CHECK_REFUSED("3 is not a stream", THCState_getDeviceScratchSpace(state, 0, 3));
}

TEST(a_stream_index_holds_on_every_device) {
  require_two_devices();
  THCState_reserveStreams(state, 1, 1);
  THCState_setCurrentStreamIndex(state, 1);
  CHECK(THCState_getCurrentStreamOnDevice(state, 1) == THCState_getDeviceStream(state, 1, 1));
  THCDevice_set(1);
  CHECK(THCState_getCurrentStreamIndex(state) == 1 && THCState_getStream(state)->device == 1);
  CHECK(THCState_getCurrentDeviceScratchSpace(state) != THCState_getDeviceScratchSpace(state, 0, 1));
}

TEST(peer_access_is_set_for_one_direction) {
  require_two_devices();
  CHECK_EQUAL(THCState_getPeerToPeerAccess(state, 1, 1), 1);
  CHECK_REFUSED("cannot enable or disable p2p", THCState_setPeerToPeerAccess(state, 1, 1, 0));
  if (!THCState_getPeerToPeerAccess(state, 0, 1)) skip("the devices are not peers");
  THCState_setPeerToPeerAccess(state, 0, 1, 0), THCState_setPeerToPeerAccess(state, 0, 1, 0);
  CHECK(!THCState_getPeerToPeerAccess(state, 0, 1) && THCState_getPeerToPeerAccess(state, 1, 0));
  THCState_setPeerToPeerAccess(state, 0, 1, 1), THCState_setPeerToPeerAccess(state, 0, 1, 1);
  CHECK(THCState_getPeerToPeerAccess(state, 0, 1) && THCDevice_get() == 0);
}

TEST(check_gpu_looks_at_every_tensor) {
  THCudaTensor *near, *far, *empty;
  require_two_devices();
  near = THCudaTensor_newWithSize1d(state, 2), empty = THCudaTensor_new(state);
  THCDevice_set(1);
  far = THCudaTensor_newWithSize1d(state, 2);
  CHECK(THCudaTensor_checkGPU(state, 1, far) && !THCudaTensor_checkGPU(state, 1, near));
  THCDevice_set(0);
  CHECK(THCudaTensor_checkGPU(state, 0) && THCudaTensor_checkGPU(state, 3, near, empty, NULL));
  /* The later ones are passed on the stack. */
  CHECK(THCudaTensor_checkGPU(state, 9, near, near, near, near, near, near, near, near, near, far));
  CHECK(!THCudaTensor_checkGPU(state, 9, near, near, near, near, near, near, near, near, far));
  CHECK(!THCState_getKernelPeerToPeerAccessEnabled(state));
  THCState_setKernelPeerToPeerAccessEnabled(state, 1);
  CHECK_EQUAL(THCudaTensor_checkGPU(state, 2, near, far), THCState_getPeerToPeerAccess(state, 0, 1));
  THCState_setPeerToPeerAccess(state, 0, 1, 0);
  CHECK(!THCudaTensor_checkGPU(state, 2, near, far));
  THCudaTensor_free(state, near), THCudaTensor_free(state, far), THCudaTensor_free(state, empty);
}

TEST(exchange_and_restore_go_back_to_no_context) {
  char refusal[32];
  CHECK(THCDevice_count() >= 1 && THCDevice_get() == 0 && THCDevice_tryGet() == 0);
  CHECK_EQUAL(THCDevice_exchange(0), -1);
  CHECK_EQUAL(THCDevice_exchange(-1), 0);
  THCDevice_restore(-1);
  THCDevice_synchronize(0);
  CHECK_EQUAL(THCDevice_exchange(0), -1);
  snprintf(refusal, sizeof refusal, "%d is not a device", THCDevice_count());
  CHECK_REFUSED(refusal, THCDevice_set(THCDevice_count()));
  THCDevice_restore(1000);
  CHECK_EQUAL(THCDevice_get(), 0);
}

static void start_on_device_0(void) { CHECK_EQUAL(THCDevice_get(), 0); }

TEST(the_current_device_belongs_to_a_thread) {
  require_two_devices();
  THCDevice_set(1);
  run_in_thread(start_on_device_0);
  THCDevice_synchronize(0), THCDevice_set(-1);
  CHECK(THCDevice_get() == 1 && THCStream_defaultStream(-1)->device == 1);
  CHECK(THCDevice_exchange(0) == 1 && THCDevice_get() == 0);
  THCDevice_restore(1);
  CHECK_EQUAL(THCDevice_get(), 1);
}
