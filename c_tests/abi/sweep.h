/* The table of all exported functions, which sweep_table.py writes and the two sweeps walk. */
#ifndef THC_TESTS_SWEEP_H
#define THC_TESTS_SWEEP_H

#include <THC/THC.h>

enum { MAX_PARAMETERS = 18 };

/* What a good argument or a result is. */
typedef enum {
  OTHER,
  INTEGER,
  STATE,
  STREAM,
  EVENT,
  STORAGE,
  TENSOR,
  TENSOR_ARRAY,
  HOST_STORAGE,
  HOST_TENSOR,
  SIZES,
  STRIDES,
  ONES,
  DEVICE_MEMORY,
  HOST_MEMORY,
  STATS,
  ARRAY,
  PATH,
  ALLOCATOR,
  CALLBACK,
  DLPACK
} Role;

/* What a NULL or an out-of-range argument must bring about, besides no crash. */
typedef enum { ANYTHING, NO_ERROR, AN_ERROR, AN_ERROR_NAMING_THE_FUNCTION } Demand;

typedef struct Parameter {
  const char *name;
  Role role;
  Demand demand;
  /* An integer's good value, or a handle's scalar type. */
  long long good;
  /* An integer is tried at, and just inside, both ends. */
  long long lowest, highest;
} Parameter;

typedef union Argument {
  void *pointer;
  long long integer;
} Argument;

typedef struct Export {
  const char *name;
  void (*function)(void);
  /* Calls `function` by its real signature. Gives a pointer result, or NULL. */
  void *(*call)(void (*function)(void), const Argument *arguments);
  Role owned_result;
  bool succeeds;
  int tensor_rank;
  int count;
  const Parameter *parameters;
} Export;

extern const Export exports[];
extern const int export_count;

/* In sweep_calls.c. */
extern void *device_memory;
extern char current_call[256];
extern int faults;
void prepare_sweep(void);
void name_the_crash(int number);
Argument good_argument(const Export *export, const Parameter *parameter, void **array);
void *call_in_return_mode(const Export *export, const Argument *arguments);
void judge(const Export *export, Demand demand);

#endif
