/* Preloaded into every process. A compiler is replaced by __main__.py, which mends the arguments and starts it again.
   Unlike a wrapper on the PATH, this also sees a compiler that is named by its full path, by CC or in CMake's cache,
   and it leaves no trace in a build folder. PYTHON, SCRIPT and STARTUP are paths, as lists of bytes. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static const char *name_of(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

/* Also with a target in front or a version behind, as in x86_64-linux-gnu-g++-12. */
static int is_compiler(const char *path) {
  static const char *const compilers[] = {"nvcc", "cc", "c++", "gcc", "g++", "clang", "clang++", "ccache", "sccache"};
  const char *name = name_of(path);
  const char *end = name + strlen(name);
  while (end > name && strchr("0123456789.-", end[-1])) end--;
  const char *start = end;
  while (start > name && start[-1] != '-') start--;
  for (size_t i = 0; i < sizeof compilers / sizeof *compilers; i++) {
    const size_t length = strlen(compilers[i]);
    if (length == (size_t)(end - start) && memcmp(start, compilers[i], length) == 0) return 1;
  }
  return 0;
}

static int is_link_to_compiler(const char *path) {
  char target[PATH_MAX];
  return realpath(path, target) && is_compiler(target);
}

/* An installer empties or replaces PYTHONPATH for the Python that builds, and thc-torch is not installed in that one. */
static void reach_python(void) {
  static const char startup[] = {STARTUP, 0};
  const char *old = getenv("PYTHONPATH") ? getenv("PYTHONPATH") : "";
  if (strstr(old, startup)) return;
  char path[sizeof startup + 1 + strlen(old)];
  snprintf(path, sizeof path, "%s%s%s", startup, *old ? ":" : "", old);
  setenv("PYTHONPATH", path, 1);
}

/* glibc gives constructors the arguments of main. */
__attribute__((constructor)) static void divert_compiler(int count, char **arguments) {
  static char python[] = {PYTHON, 0}, script[] = {SCRIPT, 0};
  char *path = (char *)getauxval(AT_EXECFN);
  if (!path || count < 1 || getenv("_THC_TORCH_INSIDE_COMPILER")) return;
  if (strncmp(name_of(arguments[0]), "python", strlen("python")) == 0) reach_python();
  if (!is_compiler(path) && !is_link_to_compiler(path)) return;

  /* Before the path of a script come its interpreter and perhaps one option. */
  int own_name = 0;
  for (int i = 1; i < count && i <= 2; i++) {
    if (strcmp(arguments[i], path) == 0) own_name = i;
  }
  char *prefix[] = {python, "-IS", script, path};
  char **command = calloc((size_t)count + 5, sizeof *command);
  if (command) {
    memcpy(command, prefix, sizeof prefix);
    memcpy(command + 4, arguments + own_name, (size_t)(count - own_name) * sizeof *command);
    execv(python, command);
  }
  perror("thc-torch: cannot start Python to mend a compiler's arguments");
  _exit(126);
}
