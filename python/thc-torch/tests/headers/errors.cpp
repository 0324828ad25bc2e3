// Each of THC's checks passes quietly or throws PyTorch's exception.
#include <THC/THC.h>

#include "check.h"

int main() {
  int evaluations = 0;
  THCudaCheck((evaluations++, cudaSuccess));
  THArgCheck(++evaluations, 1, "unused");
  THAssert(++evaluations);
  EXPECT(evaluations == 3);

  EXPECT_ERROR(THCudaCheck(cudaErrorInvalidValue), "invalid argument");
  EXPECT_ERROR(THCublasCheck(CUBLAS_STATUS_INVALID_VALUE), "CUBLAS_STATUS_INVALID_VALUE");
  EXPECT_ERROR(THError("%d of %s", 3, "these"), "3 of these");
  EXPECT_ERROR(THArgCheck(evaluations == 0, 2, "size %d", 7), "invalid argument 2: size 7");
  EXPECT_ERROR(THAssert(evaluations % 3), "Assertion `evaluations % 3' failed");
  EXPECT_ERROR(THAssertMsg(evaluations == 0, "got %d", evaluations), "failed. got 3");
  EXPECT_ERROR(AT_CHECK(evaluations == 0, "got ", evaluations), "got 3");
  EXPECT_ERROR(CHECK_EQ(evaluations, 4), "3 vs. 4");
  EXPECT_ERROR(CHECK_NE(evaluations, 3), "3 vs. 3");
  EXPECT_ERROR(CHECK_LT(evaluations, 3), "3 vs. 3");
  EXPECT_ERROR(CHECK_LE(evaluations, 2), "3 vs. 2");
  EXPECT_ERROR(CHECK_GT(evaluations, 3), "3 vs. 3");
  EXPECT_ERROR(CHECK_GE(evaluations, 4), "3 vs. 4");
}
