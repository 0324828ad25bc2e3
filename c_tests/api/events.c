/* The rules of events, and the hook that hears of each synchronisation. */
#include "child.h"
#include "ints.h"
#include "streams.h"

static THCEvent *finished_event(int flags, THCStream *stream) {
  THCEvent *event = THCEvent_new(flags);
  THCEvent_record(event, stream);
  THCEvent_synchronize(event);
  return event;
}

TEST(an_unrecorded_event_is_complete_and_nowhere) {
  THCEvent *event = THCEvent_new(THC_EVENT_TIMING | THC_EVENT_BLOCKING_SYNC);
  THCEvent_block(event, NULL), THCEvent_synchronize(event);
  CHECK(THCEvent_query(event) && THCEvent_device(event) == -1 && THCEvent_event(event) == NULL);
  THCEvent_retain(event), THCEvent_free(event);
  THCEvent_record(event, NULL);
  CHECK(THCEvent_device(event) == 0 && THCEvent_event(event) != NULL);
  THCEvent_free(event);
  CHECK_REFUSED("invalid event flags: 8", CHECK(THCEvent_new(8) == NULL));
}

TEST(an_event_follows_its_latest_record) {
  THCStream *held = use_new_stream(), *idle = THCStream_new(cudaStreamNonBlocking);
  for (int flags = 0; flags < 4; flags++) {
    THCEvent *event = finished_event(flags, held);
    Gate *gate = gate_close(held);
    CHECK(THCEvent_query(event));
    THCEvent_record(event, NULL);
    CHECK(!THCEvent_query(event));
    THCEvent_record(event, idle), THCEvent_synchronize(event);
    CHECK(THCEvent_query(event) && !THCStream_query(held));
    THCEvent_record(event, held);
    gate_open_after(gate, HOLD_MILLISECONDS);
    THCEvent_synchronize(event);
    CHECK(THCEvent_query(event) && THCStream_query(held));
    THCEvent_free(event);
  }
  THCStream_free(idle);
}

TEST(a_new_event_has_nothing_of_a_freed_one) {
  Gate *gate = gate_close(use_new_stream());
  THCEvent *event = THCEvent_new(0), *end;
  THCEvent_record(event, NULL), THCEvent_free(event);
  event = THCEvent_new(THC_EVENT_TIMING);
  CHECK(THCEvent_query(event) && THCEvent_device(event) == -1);
  gate_open(gate);
  THCEvent_record(event, NULL);
  end = finished_event(THC_EVENT_TIMING, NULL);
  CHECK(THCEvent_elapsedTime(event, end) >= 0);
  THCEvent_free(event), THCEvent_free(end);
}

static void check_no_time(THCEvent *start, THCEvent *end, const char *cause) {
  THC_setErrorMode(THC_ERRORS_RETURN), THC_clearError();
  CHECK(THCEvent_elapsedTime(start, end) == 0);
  CHECK_CONTAINS(THC_lastErrorMessage(), cause);
  THC_setErrorMode(THC_ERRORS_RAISE);
}

TEST(elapsed_time_is_in_milliseconds_or_says_why_not) {
  THCEvent *start = finished_event(THC_EVENT_TIMING, NULL), *untimed = finished_event(0, NULL);
  THCEvent *end = THCEvent_new(THC_EVENT_TIMING);
  Gate *gate = gate_close(NULL);
  check_no_time(start, end, "not been recorded"), check_no_time(end, start, "not been recorded");
  check_no_time(start, untimed, "without timing"), check_no_time(untimed, start, "without timing");
  THCEvent_record(end, NULL);
  check_no_time(start, end, "not finished"), check_no_time(end, start, "not finished");
  gate_open_after(gate, 200);
  THCEvent_synchronize(end);
  /* The upper bound only tells milliseconds from microseconds. */
  CHECK(THCEvent_elapsedTime(start, end) > 190 && THCEvent_elapsedTime(start, end) < 190000);
  CHECK(THCEvent_elapsedTime(end, start) < 0);
  THCEvent_free(start), THCEvent_free(end), THCEvent_free(untimed);
}

TEST(an_event_stays_on_the_device_of_its_first_record) {
  THCEvent *near, *far;
  require_two_devices();
  near = finished_event(THC_EVENT_TIMING, NULL), far = finished_event(THC_EVENT_TIMING, getStreamFromPool(false, 1));
  CHECK(THCEvent_device(far) == 1 && THCEvent_query(far) && THCDevice_get() == 0);
  CHECK_REFUSED("the event belongs to device 1", THCEvent_record(far, NULL));
  check_no_time(near, far, "two devices");
  CHECK(THCEvent_elapsedTime(far, far) == 0 && THCEvent_device(far) == 1);
  THCEvent_free(far), THCEvent_free(near);
  /* Whatever was pooled for one device must not turn up on the other. */
  for (int round = 0; round < 6; round++) THCEvent_free(finished_event(THC_EVENT_TIMING, THCStream_current(round % 2)));
  CHECK_EQUAL(THCDevice_get(), 0);
}

static THCStream *worker;

static void use_events_with_no_context(void) {
  THCEvent *event = finished_event(THC_EVENT_TIMING, worker);
  THCEvent_block(event, worker);
  CHECK(THCEvent_query(event) && THCEvent_elapsedTime(event, event) == 0);
  THCEvent_free(event);
  CHECK_EQUAL(THCDevice_exchange(0), -1);
}

TEST(events_leave_a_thread_without_a_context_as_it_was) {
  worker = use_new_stream();
  run_in_thread(use_events_with_no_context);
}

static struct Heard {
  THCSyncKind kind;
  cudaEvent_t event;
  cudaStream_t stream;
} heard[32];
static int heard_count, checked_count;

static void listen(THCSyncKind kind, cudaEvent_t event, cudaStream_t stream, void *data) {
  CHECK(data == heard && heard_count < 32);
  heard[heard_count++] = (struct Heard){kind, event, stream};
}

static bool next_was(THCSyncKind kind, cudaEvent_t event, cudaStream_t stream) {
  struct Heard next = heard[checked_count++];
  return checked_count <= heard_count && next.kind == kind && next.event == event && next.stream == stream;
}

static void synchronize_the_device(void) { THCDevice_synchronize(0); }

TEST(the_hook_hears_each_synchronisation_with_its_native_handles) {
  THCStream *first = getStreamFromPool(false, 0), *second = getStreamFromPool(false, 0);
  THC_setSyncHook(listen, heard);
  /* The second round's event may come from a pool, and must be told of all the same. */
  for (int round = 0; round < 2; round++) {
    THCEvent *event = THCEvent_new(0);
    cudaEvent_t native;
    THCEvent_block(event, second), THCEvent_synchronize(event);
    CHECK_EQUAL(heard_count, checked_count);
    THCEvent_record(event, first);
    native = THCEvent_event(event);
    CHECK(next_was(THC_SYNC_EVENT_CREATE, native, NULL) && next_was(THC_SYNC_EVENT_RECORD, native, first->stream));
    THCEvent_block(event, second), CHECK(next_was(THC_SYNC_EVENT_WAIT, native, second->stream));
    THCEvent_synchronize(event), CHECK(next_was(THC_SYNC_EVENT, native, NULL));
    THCStream_synchronize(second), CHECK(next_was(THC_SYNC_STREAM, NULL, second->stream));
    run_in_thread(synchronize_the_device), CHECK(next_was(THC_SYNC_DEVICE, NULL, NULL));
    THCEvent_free(event), CHECK(next_was(THC_SYNC_EVENT_DELETE, native, NULL));
  }
  THC_setSyncHook(NULL, NULL);
  THCStream_synchronize(first);
  CHECK_EQUAL(heard_count, checked_count);
}

static bool was_heard(THCSyncKind kind, THCStream *stream) {
  for (int index = 0; index < heard_count; index++) {
    if (heard[index].kind == kind && heard[index].stream == stream->stream) return true;
  }
  return false;
}

/* A race checker that missed these would report races that are not there. */
TEST(the_hook_hears_the_waits_inside_other_calls) {
  THCStream *first = getStreamFromPool(false, 0), *second = use_new_stream();
  THCudaIntStorage *storage = new_ints(4, 1);
  THC_setSyncHook(listen, heard);
  THCStream_waitStream(second, first);
  CHECK(was_heard(THC_SYNC_EVENT_RECORD, first) && was_heard(THC_SYNC_EVENT_WAIT, second));
  THCudaIntStorage_get(NULL, storage, 0);
  CHECK(was_heard(THC_SYNC_STREAM, second));
  THCudaIntStorage_free(NULL, storage);
}
