/* THCudaBlas_*, against sums written out here. Small whole numbers keep every result exact. */
#include <THC/THCBlas.h>
#include <math.h>

#include "check.h"
#include "streams.h"

/* Three matrices of a batch fit in each operand. */
enum { M = 3, N = 4, K = 5, LEADING = 6, STEP = 32, BATCH = 3, COUNT = BATCH * STEP, OPERANDS = 3 };

static double expected[OPERANDS][COUNT];
static THCAnyStorage *operands[OPERANDS];
static bool is_double;

/* On a GPU the routines need cuBLAS, which comes with the toolkit and not with the driver. */
static void require_blas(void) {
  if (!on_gpu()) return;
  THC_setErrorMode(THC_ERRORS_RETURN);
  THCState_getCurrentBlasHandle(NULL);
  if (strstr(THC_lastErrorMessage(), "could not be loaded")) skip("no cuBLAS");
  THC_setErrorMode(THC_ERRORS_RAISE);
}

static void make_operands(void) {
  require_blas();
  for (int operand = 0; operand < OPERANDS; operand++) {
    THDoubleStorage values = {.data = expected[operand], .size = COUNT};
    for (int index = 0; index < COUNT; index++) expected[operand][index] = rand() % 9 - 4;
    operands[operand] = THCStorage_newWithSize(NULL, is_double ? THC_DOUBLE : THC_FLOAT, COUNT);
    if (is_double) THCudaDoubleStorage_copyDouble(NULL, (void *)operands[operand], &values);
    if (!is_double) THCudaStorage_copyDouble(NULL, (void *)operands[operand], &values);
  }
}

static void check_and_free_operands(void) {
  for (int operand = 0; operand < OPERANDS; operand++) {
    double found[COUNT];
    THDoubleStorage values = {.data = found, .size = COUNT};
    if (is_double) THDoubleStorage_copyCudaDouble(NULL, &values, (void *)operands[operand]);
    if (!is_double) THDoubleStorage_copyCudaFloat(NULL, &values, (void *)operands[operand]);
    for (int index = 0; index < COUNT; index++) CHECK(found[index] == expected[operand][index]);
    THCStorage_free(NULL, operands[operand]);
  }
}

#define A operands[0]->data
#define B operands[1]->data
#define C operands[2]->data
#define BLAS(routine, ...) \
  (is_double ? THCudaBlas_D##routine(NULL, __VA_ARGS__) : THCudaBlas_S##routine(NULL, __VA_ARGS__))
#define FOR_BOTH_TYPES for (int turn = 0; is_double = turn == 1, turn < 2; turn++)

static double element(const double *matrix, char operation, int row, int column) {
  return operation == 'n' ? matrix[row + column * LEADING] : matrix[column + row * LEADING];
}

/* C = 2 op(A) op(B) - C, with each matrix at its offset. */
static void expect_product(char first, char second, int a, int b, int c) {
  for (int row = 0; row < M; row++) {
    for (int column = 0; column < N; column++) {
      double sum = 0, *result = &expected[2][c + row + column * LEADING];
      for (int inner = 0; inner < K; inner++) {
        sum += element(expected[0] + a, first, row, inner) * element(expected[1] + b, second, inner, column);
      }
      *result = 2 * sum - *result;
    }
  }
}

TEST(gemm_takes_each_transposition) {
  FOR_BOTH_TYPES {
    for (const char *pair = "nntnnttc"; *pair; pair += 2) {
      make_operands();
      BLAS(gemm, pair[0], pair[1], M, N, K, 2, A, LEADING, B, LEADING, -1, C, LEADING);
      expect_product(pair[0], pair[1], 0, 0, 0);
      check_and_free_operands();
    }
  }
}

TEST(a_strided_batch_may_share_a_matrix) {
  FOR_BOTH_TYPES {
    make_operands();
    BLAS(gemmStridedBatched, 't', 'n', M, N, K, 2, A, LEADING, STEP, B, LEADING, 0, -1, C, LEADING, STEP - 1, BATCH);
    for (int member = 0; member < BATCH; member++) expect_product('t', 'n', member * STEP, 0, member * (STEP - 1));
    check_and_free_operands();
  }
}

TEST(a_listed_batch_reads_its_addresses_from_the_device) {
  FOR_BOTH_TYPES {
    THCudaLongStorage *lists[OPERANDS];
    const long step_bytes = STEP * (is_double ? sizeof(double) : sizeof(float));
    make_operands();
    for (int operand = 0; operand < OPERANDS; operand++) {
      const long start = (long)operands[operand]->data;
      lists[operand] = THCudaLongStorage_newWithSize2(NULL, start + operand * step_bytes, start);
    }
    BLAS(gemmBatched, 'n', 't', M, N, K, 2, (void *)lists[0]->data, LEADING, (void *)lists[1]->data, LEADING, -1,
         (void *)lists[2]->data, LEADING, 2);
    expect_product('n', 't', 0, STEP, 2 * STEP);
    expect_product('n', 't', 0, 0, 0);
    check_and_free_operands();
    for (int operand = 0; operand < OPERANDS; operand++) THCudaLongStorage_free(NULL, lists[operand]);
  }
}

TEST(gemv_takes_steps_and_a_transposition) {
  FOR_BOTH_TYPES {
    for (const char *operation = "nt"; *operation; operation++) {
      const int rows = *operation == 'n' ? M : N, columns = M + N - rows;
      make_operands();
      BLAS(gemv, *operation, M, N, 2, A, LEADING, B, 2, -1, C, 3);
      for (int row = 0; row < rows; row++) {
        double sum = 0;
        for (int inner = 0; inner < columns; inner++) {
          sum += element(expected[0], *operation, row, inner) * expected[1][2 * inner];
        }
        expected[2][3 * row] = 2 * sum - expected[2][3 * row];
      }
      check_and_free_operands();
    }
  }
}

TEST(ger_and_dot_run_a_negative_step_from_the_end) {
  FOR_BOTH_TYPES {
    double sum = 0;
    make_operands();
    for (int index = 0; index < K; index++) sum += expected[0][2 * index] * expected[1][K - 1 - index];
    CHECK(BLAS(dot, K, A, 2, B, -1) == sum);
    BLAS(ger, M, N, 2, A, 2, B, -1, C, LEADING);
    for (int row = 0; row < M; row++) {
      for (int column = 0; column < N; column++) {
        expected[2][row + column * LEADING] += 2 * expected[0][2 * row] * expected[1][N - 1 - column];
      }
    }
    check_and_free_operands();
  }
}

TEST(a_result_that_is_scaled_by_0_may_hold_nan_and_one_column_needs_no_leading_dimension) {
  THCudaStorage *ones = THCudaStorage_newWithSize2(NULL, 1, 1), *result = THCudaStorage_newWithSize2(NULL, NAN, NAN);
  require_blas();
  THCudaBlas_Sgemm(NULL, 'n', 'n', 2, 1, 1, 3, ones->data, 1, ones->data, 0, 0, result->data, 1);
  CHECK(THCudaStorage_get(NULL, result, 1) == 3);
  THCudaBlas_Sgemm(NULL, 'n', 'n', 2, 1, 0, 3, NULL, 0, NULL, 0, 2, result->data, 2);
  THCudaBlas_Sgemm(NULL, 'n', 'n', 0, 4, 4, 3, NULL, 0, NULL, 0, 2, NULL, 0);
  CHECK(THCudaStorage_get(NULL, result, 1) == 6 && THCudaBlas_Sdot(NULL, 0, NULL, 1, NULL, 1) == 0);
  THCudaStorage_free(NULL, ones), THCudaStorage_free(NULL, result);
}

TEST(the_names_with_no_type_are_those_for_floats) {
  THCudaStorage *a = THCudaStorage_newWithSize1(NULL, 3), *c = THCudaStorage_newWithSize1(NULL, 0);
  require_blas();
  THCudaBlas_gemm(NULL, 'n', 'n', 1, 1, 1, 1, a->data, 1, a->data, 1, 0, c->data, 1);
  THCudaBlas_gemv(NULL, 'n', 1, 1, 2, a->data, 1, a->data, 1, 1, c->data, 1);
  THCudaBlas_ger(NULL, 1, 1, 4, a->data, 1, a->data, 1, c->data, 1);
  THCudaBlas_gemmBatched(NULL, 'n', 'n', 1, 1, 1, 1, NULL, 1, NULL, 1, 0, NULL, 1, 0);
  CHECK(THCudaBlas_dot(NULL, 1, a->data, 1, c->data, 1) == 3 * 63);
  THCudaStorage_free(NULL, a), THCudaStorage_free(NULL, c);
}

TEST(a_routine_is_queued_on_the_current_stream_and_keeps_its_blocks_from_reuse) {
  THCudaStorage *value = THCudaStorage_newWithSize1(NULL, 2), *result = THCudaStorage_newWithSize1(NULL, 0), *next;
  float *const address = value->data;
  THCStream *side = getStreamFromPool(false, -1);
  Gate *gate;
  require_blas();
  use_stream(side);
  /* The first use of a kernel would wait for the gate. */
  THCudaBlas_Sger(NULL, 1, 1, 1, address, 1, address, 1, result->data, 1);
  gate = gate_close(side);
  THCudaBlas_Sger(NULL, 1, 1, 1, address, 1, address, 1, result->data, 1);
  use_stream(THCStream_defaultStream(-1));
  THCudaStorage_free(NULL, value);
  next = THCudaStorage_newWithSize(NULL, 1);
  CHECK(next->data != address);
  use_stream(side);
  gate_open_after(gate, HOLD_MILLISECONDS);
  CHECK(THCudaBlas_Sdot(NULL, 1, result->data, 1, result->data, 1) == 64);
  THCudaStorage_free(NULL, next), THCudaStorage_free(NULL, result);
}

TEST(a_routine_on_the_default_stream_keeps_another_streams_block_from_reuse) {
  THCStream *side = getStreamFromPool(false, -1), *usual = THCStream_defaultStream(-1);
  THCudaStorage *result = THCudaStorage_newWithSize1(NULL, 0), *values, *next;
  float *start;
  Gate *gate;
  require_blas();
  use_stream(side);
  values = THCudaStorage_newWithSize2(NULL, 1, 2);
  start = values->data;
  use_stream(usual);
  /* The first use of a kernel would wait for the gate. */
  THCudaBlas_Sger(NULL, 1, 1, 1, start + 1, 1, start + 1, 1, result->data, 1);
  gate = gate_close(usual);
  THCudaBlas_Sger(NULL, 1, 1, 1, start + 1, 1, start + 1, 1, result->data, 1);
  use_stream(side);
  THCudaStorage_free(NULL, values);
  next = THCudaStorage_newWithSize(NULL, 2);
  CHECK(next->data != start);
  use_stream(usual);
  gate_open_after(gate, HOLD_MILLISECONDS);
  CHECK(THCudaStorage_get(NULL, result, 0) == 8);
  THCudaStorage_free(NULL, next), THCudaStorage_free(NULL, result);
}

TEST(a_bad_argument_is_named_and_changes_nothing) {
  make_operands();
  CHECK_REFUSED("trans must be one of", BLAS(gemm, 'x', 'n', M, N, K, 1, A, LEADING, B, LEADING, 0, C, LEADING));
  CHECK_REFUSED("invalid argument: ldb is 4", BLAS(gemm, 'n', 'n', M, N, K, 1, A, LEADING, B, K - 1, 0, C, LEADING));
  CHECK_REFUSED("invalid argument: lda is 3", BLAS(gemm, 'T', 'N', M, N, K, 1, A, M, B, LEADING, 0, C, LEADING));
  CHECK_REFUSED("invalid argument: c is NULL", BLAS(gemm, 'n', 'n', M, N, K, 1, A, M, B, K, 0, NULL, M));
  CHECK_REFUSED("invalid argument: n is 2147483648", BLAS(dot, 1L << 31, A, 1, B, 1));
  CHECK_REFUSED("invalid argument: incy is 0", BLAS(gemv, 'n', M, N, 1, A, M, B, 1, 0, C, 0));
  check_and_free_operands();
}
