// In a capture an ordinary event is an edge, and an external one is a node.
#include "capture.cuh"

TEST(external_events_time_each_launch_and_ordinary_ones_name_the_flag) {
  startGpu();
  THCStream *stream = poolStream();
  THCEvent *start = THCEvent_new(THC_EVENT_TIMING | THC_EVENT_EXTERNAL), *ordinary = THCEvent_new(THC_EVENT_TIMING);
  THCEvent *end = THCEvent_new(THC_EVENT_TIMING | THC_EVENT_EXTERNAL);
  beginCapture(stream->stream);
  THCEvent_record(start, stream);
  spin(stream->stream, 10000000);
  THCEvent_record(end, stream);
  THCEvent_record(ordinary, stream);
  cudaGraphExec_t graph = endCapture(stream->stream);
  for (int count = 0; count < 2; count++) {
    replay(graph, stream->stream);
    CHECK(THCEvent_elapsedTime(start, end) > 1);
  }
  CHECK_REFUSED("the end event was recorded in a graph capture", THCEvent_elapsedTime(start, ordinary));
  CHECK_CONTAINS(THC_lastErrorMessage(), "THC_EVENT_EXTERNAL");
}

TEST(each_launch_waits_for_an_external_event) {
  startGpu();
  THCStream *stream = poolStream(), *producer = poolStream();
  use_stream(stream);
  Block *input = new_filled(MiB, 1), *output = new_filled(MiB, 0);
  THCEvent *ready = THCEvent_new(THC_EVENT_EXTERNAL);
  THCEvent_record(ready, producer);
  THCDevice_synchronize(0);
  beginCapture(stream->stream);
  THCEvent_block(ready, stream);
  THCudaIntStorage_copy(nullptr, output, input);
  cudaGraphExec_t graph = endCapture(stream->stream);
  write_late(producer, input);
  THCEvent_record(ready, producer);
  replay(graph, stream->stream);
  CHECK_EQUAL(count_wrong(output, -1), 0);
}
