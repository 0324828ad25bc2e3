/* Runs a function on a thread or in a process of its own, and shows what it wrote to stderr. */
#ifndef THC_TESTS_CHILD_H
#define THC_TESTS_CHILD_H

#include "check.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Of the last child process, or the last capture. */
extern char captured_stderr[16384];

void start_capture(void);
void end_capture(void);
bool captured_one_line(void);

void run_in_thread(void (*body)(void));

/* Both give the status as a shell does: 128 and up for a signal. A child that skips makes the test skip. */
int wait_for_child(pid_t child);
int run_in_child(void (*body)(void));

/* The child must end with status 0 and nothing on stderr. */
void check_quiet_exit(void (*body)(void));

/* Unlike on_gpu, these do not start the library, so a child forked afterwards can still use it. */
bool has_driver(void);
void hide_backend_notice(void);

#ifdef __cplusplus
}
#endif

#endif
