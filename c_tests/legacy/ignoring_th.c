/* A TH is on the include path, but the program asks for the stand-in. */
#define THC_NO_TH_HEADERS
#include <THC/THC.h>

#include <TH.h>
#include <TH/TH.h>

#include "check.h"

TEST(both_names_of_th_give_the_stand_in) {
  THFloatStorage *host = THFloatStorage_newWithSize2(1, 2);
  CHECK(THFloatStorage_get(host, 1) == 2);
  THFloatStorage_free(host);
}
