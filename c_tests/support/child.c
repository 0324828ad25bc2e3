#include "child.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>

char captured_stderr[16384];
static FILE *capture;
static int real_stderr;

void start_capture(void) {
  capture = tmpfile();
  real_stderr = dup(STDERR_FILENO);
  CHECK(capture && dup2(fileno(capture), STDERR_FILENO) >= 0);
}

static void restore_stderr(void) {
  dup2(real_stderr, STDERR_FILENO);
  close(real_stderr);
}

static void read_capture(void) {
  rewind(capture);
  captured_stderr[fread(captured_stderr, 1, sizeof captured_stderr - 1, capture)] = '\0';
  fclose(capture);
}

void end_capture(void) {
  restore_stderr();
  read_capture();
}

bool captured_one_line(void) {
  const char *end = strchr(captured_stderr, '\n');
  return end != NULL && end[1] == '\0';
}

static void *call_body(void *body) {
  (*(void (**)(void))body)();
  return NULL;
}

void run_in_thread(void (*body)(void)) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, call_body, &body) == 0 && pthread_join(thread, NULL) == 0);
}

int wait_for_child(pid_t child) {
  int status;
  CHECK(child > 0 && waitpid(child, &status, 0) == child);
  if (!WIFEXITED(status)) return 128 + WTERMSIG(status);
  if (WEXITSTATUS(status) == STATUS_SKIPPED) skip("as the child says");
  return WEXITSTATUS(status);
}

int run_in_child(void (*body)(void)) {
  fflush(NULL);
  start_capture();
  pid_t child = fork();
  if (child == 0) {
    FAIL_IF_STUCK();
    body();
    exit(0);
  }
  restore_stderr();
  int status = wait_for_child(child);
  read_capture();
  fputs(captured_stderr, stderr);
  return status;
}

void check_quiet_exit(void (*body)(void)) {
  hide_backend_notice();
  CHECK_EQUAL(run_in_child(body), 0);
  CHECK(*captured_stderr == '\0');
}

bool has_driver(void) { return dlopen("libcuda.so.1", RTLD_LAZY) != NULL; }

/* Chosen by name, the host backend prints no notice. */
void hide_backend_notice(void) {
  if (!has_driver()) setenv("THC_BACKEND", "host", 0);
}
