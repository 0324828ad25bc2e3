/* Makes streams current, and holds them back. */
#ifndef THC_TESTS_STREAMS_H
#define THC_TESTS_STREAMS_H

#include <THC/THC.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Non-blocking, on the current device. */
THCStream *new_stream(void);
void use_stream(THCStream *stream);
/* Gives a borrowed pointer: the stream lives while it is current. */
THCStream *use_new_stream(void);

/* Holds a stream back until the gate is opened. */
typedef struct Gate Gate;
Gate *gate_close(THCStream *stream);
void gate_open(Gate *gate);
/* Returns at once, for a test that is about to wait. */
void gate_open_after(Gate *gate, int milliseconds);

#ifdef __cplusplus
}
#endif

/* Long enough for a call that wrongly does not wait to be seen not waiting. The cycles take 0.1 to 0.2 s. */
enum { HOLD_MILLISECONDS = 40, LONG_WAIT_CYCLES = 200000000 };

#endif
