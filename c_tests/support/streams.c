#include "streams.h"

#include <stdlib.h>
#include <unistd.h>

THCStream *new_stream(void) { return THCStream_new(cudaStreamNonBlocking); }

void use_stream(THCStream *stream) { THCStream_free(THCStream_exchange(stream)); }

THCStream *use_new_stream(void) {
  THCStream *stream = new_stream();
  use_stream(stream);
  THCStream_free(stream);
  return stream;
}

struct Gate {
  int open;
  int delay_milliseconds;
};

static void wait_at_gate(void *data) {
  Gate *gate = data;
  while (!__atomic_load_n(&gate->open, __ATOMIC_ACQUIRE)) usleep(200);
  usleep(1000 * (useconds_t)gate->delay_milliseconds);
  free(gate);
}

Gate *gate_close(THCStream *stream) {
  Gate *gate = calloc(1, sizeof *gate);
  THCStream_addCallback(stream, wait_at_gate, gate);
  return gate;
}

void gate_open_after(Gate *gate, int milliseconds) {
  gate->delay_milliseconds = milliseconds;
  __atomic_store_n(&gate->open, 1, __ATOMIC_RELEASE);
}

void gate_open(Gate *gate) { gate_open_after(gate, 0); }
