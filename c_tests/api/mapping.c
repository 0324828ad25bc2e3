/* newWithMapping, which reads a file into device memory. */
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

static char folder[] = "/tmp/thc-mapping-XXXXXX", path[256];

static void clean_up(void) { remove(path), remove(folder); }

static void name_file(const char *name) {
  if (*path == '\0') CHECK(mkdtemp(folder) && atexit(clean_up) == 0);
  remove(path);
  snprintf(path, sizeof path, "%s/%s", folder, name);
}

/* The ints 0, 1, 2 and so on, cut to a number of bytes. */
static void write_file(const char *name, size_t bytes) {
  int *values = malloc(bytes + sizeof *values);
  FILE *file;
  name_file(name);
  for (size_t index = 0; index <= bytes / sizeof *values; index++) values[index] = (int)index;
  CHECK((file = fopen(path, "wb")) && fwrite(values, 1, bytes, file) == bytes && fclose(file) == 0);
  free(values);
}

static void check_read(ptrdiff_t size, ptrdiff_t expected) {
  THCudaIntStorage *storage = THCudaIntStorage_newWithMapping(NULL, path, size, 0);
  int *values = malloc((size_t)expected * sizeof *values + 1);
  CHECK_EQUAL(storage->size, expected);
  THCudaIntStorage_copyToHost(NULL, storage, 0, values, expected);
  for (ptrdiff_t index = 0; index < expected; index++) CHECK_EQUAL(values[index], index);
  THCudaIntStorage_free(NULL, storage), free(values);
}

static void check_unreadable(ptrdiff_t size, const char *cause) {
  CHECK_FAILS(THC_ERROR_IO, "", CHECK(THCudaIntStorage_newWithMapping(NULL, path, size, 0) == NULL));
  CHECK_CONTAINS(THC_lastErrorMessage(), path);
  CHECK_CONTAINS(THC_lastErrorMessage(), cause);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

TEST(a_whole_file_or_its_start_is_read) {
  write_file("empty", 0), check_read(0, 0);
  write_file("ragged", 43), check_read(10, 10), check_read(1, 1);
  write_file("large", 33 * MiB + 12), check_read(0, 33 * MiB / 4 + 3);
}

TEST(odd_paths_work) {
  const char *names[] = {" with  spaces ", "100%s%n{}", "données-データ", "not-utf8-\xff\xfe", "-\n"};
  for (int index = 0; index < 5; index++) write_file(names[index], 40), check_read(0, 10);
}

TEST(a_bad_file_is_named_with_the_cause) {
  name_file("missing %s%n é"), check_unreadable(0, "No such file");
  write_file("short", 40), check_unreadable(11, "too short");
  write_file("ragged", 43), check_unreadable(0, "whole number");
  name_file("folder"), CHECK(mkdir(path, 0700) == 0), check_unreadable(0, "directory");
  name_file("pipe"), CHECK(mkfifo(path, 0600) == 0), check_unreadable(0, "not a regular file");
}

TEST(the_file_is_never_shared_or_changed) {
  THCudaIntStorage *storage;
  write_file("data", 40);
  CHECK_REFUSED("cannot share", THCudaIntStorage_newWithMapping(NULL, path, 0, 1));
  CHECK_REFUSED("invalid size", THCudaIntStorage_newWithMapping(NULL, path, -1, 0));
  storage = THCudaIntStorage_newWithMapping(NULL, path, 0, 0);
  THCudaIntStorage_set(NULL, storage, 3, 99);
  THCudaIntStorage_free(NULL, storage);
  check_read(0, 10);
}
